#include "ea_walker.h"

/*
 * A path that would be normal in a noisy read is a sign of a wrong diagonal in a clean one, so the rates follow the
 * usual run of matches. They were fitted on simulated pairs.
 */
static const ea_tolerance TOLERANCES[] = {
    {8, 10, 14, 36, 17}, /* Usual runs under 16. */
    {16, 4, 30, 40, 16}, /* 16 to 31, and so on. */
    {16, 3, 45, 46, 20},
    {32, 2, 64, 48, 32},
    {32, 2, 80, 96, 64},
};

/* The usual run is an average over about this many. */
#define RUNS_REMEMBERED 64u

/* No run of matches earns this back. */
#define LOST_FOR_GOOD (INT32_MIN / 2)

void ea_write_held(ea_walker *walker, bool ended)
{
    ea_path *path = &walker->path;
    if (walker->without & (EA_NO_BRIDGE | EA_NO_NETWORK))
        ea_path_write(path, path->held.count - !ended);
    else
        ea_review(path, &walker->both, &walker->memory.band, &walker->review, ended);
}

void ea_trust(ea_walker *walker)
{
    const ea_runs *held = &walker->path.held;
    if (walker->recent_runs > RUNS_REMEMBERED)
        walker->recent_runs /= 2, walker->recent_matches /= 2;
    uint32_t cleanness = 0;
    for (uint32_t usual_run = 16; usual_run <= 128; usual_run *= 2)
        cleanness += walker->recent_matches >= usual_run * walker->recent_runs;
    walker->tolerance = &TOLERANCES[cleanness];
    if (held->count > EA_RUNS_TO_REVIEW || ea_shorter(ea_span(walker->path.start, walker->at)) > EA_BASES_TO_REVIEW) {
        ea_write_held(walker, false);
        if (walker->xdrop && ea_has_dropped(walker->xdrop))
            walker->credit = LOST_FOR_GOOD;
    }
    walker->trusted = walker->at;
    walker->trusted_runs = held->count;
    walker->trusted_last_run = held->runs[held->count - 1];
}

void ea_undo_to_trusted(ea_walker *walker)
{
    walker->path.held.count = walker->trusted_runs;
    walker->path.held.runs[walker->trusted_runs - 1] = walker->trusted_last_run;
}

void ea_resume_at(ea_walker *walker, ea_point at, bool skip)
{
    const uint32_t run = skip ? ea_count_matches(&walker->both, at, UINT32_MAX) : 0;
    if (!ea_runs_have_room(&walker->path.held, 1))
        ea_write_held(walker, false);
    ea_runs_add(&walker->path.held, ea_run_of(EA_MATCH, run));
    walker->at = ea_point_add(at, run, run);
    walker->credit = EA_FULL_CREDIT;
    ea_note_run(walker, run);
    ea_trust(walker);
}
