/*
 * Follows the merit of an extension, and remembers its best point. Merit is the score, except that a long gap or a run
 * of N is one event, which a few dozen matches beyond it make up for.
 */
#ifndef EA_XDROP_H
#define EA_XDROP_H

#include "ea_path.h"

#define EA_MAX_XDROP 1000000u

typedef struct {
    int64_t score; /* The merit. */
    ea_point at;
    uint32_t runs;
} ea_peak;

typedef struct ea_xdrop {
    ea_sink sink; /* The caller sets these three, and the rest to 0. */
    ea_scoring scoring;
    uint32_t limit;

    ea_sequences *both; /* The walker sets these two. */
    const ea_path *path;

    uint32_t drop, runs;
    ea_point at;
    ea_peak peak;
    uint32_t bridged; /* Of the query bases before the peak, those that the programme placed. */
} ea_xdrop;

static inline bool ea_has_dropped(const ea_xdrop *xdrop) { return xdrop->drop > xdrop->limit; }

/* An ea_sink's `write`. It passes runs on until the merit has dropped, so the last few may lie beyond the peak. */
void ea_xdrop_write(void *xdrop, const ea_run *runs, size_t count);

/* As it would be if the path's held runs were written now. */
ea_xdrop ea_xdrop_ahead(const ea_xdrop *xdrop);

/* How many bases ahead an anchor can be, if the bridge to it is to stay within the limit. */
uint32_t ea_xdrop_reach(const ea_xdrop *xdrop);

#endif
