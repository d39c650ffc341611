/* How alike two sequences are near a diagonal, by the edit distance of 32 bases at a time. */
#ifndef EA_LIKENESS_H
#define EA_LIKENESS_H

#include "ea_sequence.h"

/* Random words are about 18 edits apart, and seldom under this. */
#define EA_CHANCE_EDITS 15

/* A word that is this many edits closer is seldom an accident. */
#define EA_ALIKE 3

/* A place from which words are compared, one after another. It follows small gaps. */
typedef struct {
    ea_sequences *both;
    ea_point at;
    bool backwards;
    bool words_of_target; /* Otherwise the query is cut into words, and the target is searched for them. */
} ea_track;

/* Moves past the next word, and returns how many edits closer it is than chance: 0 to EA_CHANCE_EDITS. */
int ea_track_word(ea_track *track);

/*
 * Looks all along the longer side from `from` to `to` for the first word of the shorter, which is not empty.
 * Sets `end` to where its best likeness ends, if that is a close one.
 */
bool ea_find_word(ea_sequences *both, ea_point from, ea_point to, ea_point *end);

#endif
