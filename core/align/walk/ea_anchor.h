/* Finds where two sequences resume matching. */
#ifndef EA_ANCHOR_H
#define EA_ANCHOR_H

#include "ea_sequence.h"

#define EA_ANCHOR_SLOT_BITS 11
#define EA_ANCHOR_SLOTS (1u << EA_ANCHOR_SLOT_BITS)

/* The seeds met so far in one sequence. */
typedef struct {
    uint16_t check[EA_ANCHOR_SLOTS]; /* 0 for a free slot. */
    uint32_t offset[EA_ANCHOR_SLOTS];
} ea_seed_table;

typedef struct {
    ea_seed_table target, query;
} ea_anchor_memory;

/*
 * Sets `anchor` to the nearest strong match after `from`, if there is one within `reach` bases, not counting runs of
 * N, that is nearer than charged ends. The time taken is proportional to its distance.
 * Unless `least_run` is 0, an anchor starts with that many exact matches and lies outside tandem repeats.
 */
bool ea_find_anchor(ea_anchor_memory *memory, ea_sequences *both, ea_point from, uint32_t reach, uint32_t least_run,
                    ea_point *anchor);

#endif
