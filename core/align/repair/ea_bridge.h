/* Aligns a stretch of any size in fixed memory and linear time: exactly, if it fits in the band. */
#ifndef EA_BRIDGE_H
#define EA_BRIDGE_H

#include "ea_band.h"
#include "ea_runs.h"

typedef struct {
    ea_band *band;
    ea_sequences *both;
    ea_scoring scoring;
    ea_runs *out;
    ea_point from, to; /* `from` moves on as runs are added. */
    uint8_t charged;   /* EA_FREE_ flags of gaps that are to cost even where the ends are free. */
    bool open_end;     /* The alignment then stops where either side of the stretch is used up. */
} ea_bridge;

/* The gaps at a stretch's ends that cost nothing, as EA_FREE_ flags. */
uint8_t ea_free_gaps(const ea_sequences *both, ea_point from, ea_point to);

/* Returns false if `out` is full first. Make room and call again. */
bool ea_bridge_across(ea_bridge *bridge);

/* Adds the best path of the box that the band has just solved from `from`, which ends at `to`. */
bool ea_bridge_as_solved(ea_bridge *bridge);

#endif
