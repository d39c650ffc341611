/* A bounded list of runs in which neighbours differ. */
#ifndef EA_RUNS_H
#define EA_RUNS_H

#include "ea_sequence.h"

#define EA_MOST_RUNS 1024u

typedef struct {
    uint32_t count; /* Never 0: a list starts with an empty run of matches. */
    ea_run runs[EA_MOST_RUNS];
} ea_runs;

static inline void ea_runs_clear(ea_runs *list) { list->count = 1, list->runs[0] = ea_run_of(EA_MATCH, 0); }

static inline bool ea_runs_have_room(const ea_runs *list, uint32_t more) { return list->count + more <= EA_MOST_RUNS; }

/* Needs room for one run, and a length above 0. Branch-free, since neighbours merge at random. */
static inline void ea_runs_push(ea_runs *list, ea_run run)
{
    const ea_run last = list->runs[list->count - 1];
    const uint32_t merges = !((last ^ run) & 3);
    list->count += !merges;
    list->runs[list->count - 1] = (last & ~3u & (0 - merges)) + run;
}

/* The same for a run that may be empty. */
static inline void ea_runs_add(ea_runs *list, ea_run run)
{
    if (ea_length(run))
        ea_runs_push(list, run);
}

/* Adds the gap that crosses `span`, one side of which is empty. */
static inline void ea_runs_add_gap(ea_runs *list, ea_point span)
{
    ea_runs_add(list, ea_run_of(span.query ? EA_INSERTION : EA_DELETION, ea_longer(span)));
}

#endif
