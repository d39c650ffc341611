/* The newest runs of an alignment, held back so that they can still be undone or solved again. */
#ifndef EA_PATH_H
#define EA_PATH_H

#include "ea_runs.h"

#define EA_PATH_SPANS 64u

/* Longer than the shipped networks can see, so the programme placed it. */
#define EA_LONG_GAP 13u

/* Query bases from `start` to before `end`. */
typedef struct {
    uint32_t start, end;
} ea_query_span;

typedef struct {
    ea_sink sink;
    ea_watcher watcher;
    ea_scoring scoring;
    ea_totals *totals;
    ea_point start; /* Of the first held run, which may only grow once another has been written. */
    ea_runs held;
    uint32_t gaps_checked; /* How far the second look at long gaps has come, in bases of both sequences together. */
    uint32_t solved_count;
    ea_query_span solved[EA_PATH_SPANS]; /* What the programme placed, in order, and `totals` does not count yet. */
} ea_path;

/* Adds to the score, the matches and the edits. Returns the bases that the runs cross. */
ea_point ea_count_runs(ea_totals *totals, ea_scoring scoring, const ea_run *runs, uint32_t count);

void ea_path_open(ea_path *path, const ea_job *job, ea_totals *totals);

/* Scores and writes the first `count` held runs. Only an alignment's last call may leave none. */
void ea_path_write(ea_path *path, uint32_t count);

/* Records that the programme placed these bases. No base counts twice. */
void ea_path_note_solved(ea_path *path, ea_query_span span);

/* How many query bases before `end` the programme placed. `end` must not lie before the runs being written. */
uint32_t ea_path_solved_before(const ea_path *path, uint32_t end);

#endif
