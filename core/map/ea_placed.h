/* What the mapper remembers of its extensions of one query, to tell which chains are still worth extending. */
#ifndef EA_PLACED_H
#define EA_PLACED_H

#include "ea_chains.h"

#define EA_PLACED 32u

/* An extension. Points are among all the reference's bases, and on the query's forward strand. */
typedef struct {
    ea_point start, end;
    uint32_t diagonal; /* Of its seed. */
    uint32_t merit;    /* 0 if it scored too little to count. */
    uint16_t support;  /* The most of any chain for this part of the query. */
    uint8_t misses;    /* Rivals, or other places for that part, that were tried and fell far short. */
    bool reverse;
    bool beaten;  /* By a rival. */
    bool settled; /* Its stretch has been left, and with it the time for rivals. */
} ea_placed;

typedef struct {
    ea_placed all[EA_PLACED];
    uint32_t count;
} ea_places;

/* A stretch of the query. */
typedef struct {
    uint32_t start, end;
} ea_room;

/* Whether an extension has already passed through the chain's seed, as far as its corners and diagonal can tell. */
bool ea_is_placed(const ea_places *places, const ea_chain *chain, uint32_t seed_length);

/* The best alignment of the part of the query where the chain lies, or NULL. */
ea_placed *ea_leader_over(ea_places *places, const ea_chain *chain, uint32_t seed_length);

/* Whether a chain may beat the leader over it, or come near enough to lower its quality. */
bool ea_may_rival(const ea_placed *leader, const ea_chain *chain, uint32_t seed_length);

/*
 * Narrows `room`, if an extension from `origin` in the query has run far into parts that have much better alignments.
 * It would then pass for their secondary, and the bases that are its own would go unreported. Returns whether it has.
 */
bool ea_overruns(const ea_places *places, const ea_placed *found, uint32_t origin, ea_room *room);

/* Adds an extension, as a rival of `leader` unless that is NULL. Returns where it is kept. */
ea_placed *ea_remember(ea_places *places, ea_placed found, ea_placed *leader, ea_scoring scoring);

/* Drops the extensions that end well before `start` in the query, and settles the others. */
void ea_forget_before(ea_places *places, uint32_t start);

/* Moves `start` to the first base that no extension covers, and returns where the next one begins, or `end`. */
uint32_t ea_find_uncovered(const ea_places *places, uint32_t *start, uint32_t end);

#endif
