/* Tells whether a query, or a stretch of it, comes from the target's other strand. */
#ifndef EA_STRAND_H
#define EA_STRAND_H

#include "ea_sequence.h"

#define EA_STRAND_SLOT_BITS 12

typedef struct {
    uint32_t slots[1u << EA_STRAND_SLOT_BITS];
} ea_strand_memory;

/* The seeds that the two sides share on each strand. */
typedef struct {
    uint32_t forward, reverse;
} ea_votes;

/* Reads both sides of the stretch once. */
ea_votes ea_count_votes(ea_strand_memory *memory, ea_sequences *both, ea_point from, ea_point to);

/* Whether the other strand plainly matches better. */
bool ea_is_other_strand(ea_votes votes);

/* Whether this score, of the whole pair, leaves the strand in doubt. */
bool ea_is_poor(const ea_sequences *both, ea_scoring scoring, int64_t score);

/* Whether the seeds leave a poor result in doubt. */
bool ea_are_undecided(ea_votes votes);

/* Whether the pair starts or ends alike on the other strand too, as it does between inverted repeats. */
bool ea_has_mirrored_ends(ea_sequences *both);

/* What the other strand must score to be reported instead. A lead that chance could give is not enough. */
int64_t ea_score_to_beat(const ea_sequences *both, ea_scoring scoring, int64_t score);

#endif
