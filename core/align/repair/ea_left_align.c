#include "ea_left_align.h"

#include <string.h>

/* Moves the gap at `index` past some of the matches before it. Returns the index of the run that then holds them. */
static uint32_t slide(ea_runs *held, uint32_t index, uint32_t moved)
{
    ea_run *gap = &held->runs[index];
    if ((gap[1] & 3) != EA_MATCH) {
        memmove(gap + 2, gap + 1, (held->count++ - index - 1) * sizeof *gap);
        gap[1] = ea_run_of(EA_MATCH, 0);
    }
    gap[-1] -= moved << 2, gap[1] += moved << 2;
    if (ea_length(gap[-1]) || index == 1)
        return index + 1;
    memmove(gap - 1, gap, (held->count-- - index) * sizeof *gap);
    return index;
}

void ea_left_align(ea_path *path, ea_sequences *both, uint32_t spared)
{
    ea_runs *held = &path->held;
    ea_point at = ea_point_after(path->start, held->runs[0]);
    for (uint32_t index = 1; index + ea_max(spared, 1) < held->count; index++) {
        const ea_run before = held->runs[index - 1], run = held->runs[index];
        at = ea_point_after(at, run);
        if (!(ea_is_gap(run) & ((before & 3) == EA_MATCH)) || !ea_length(before) || !ea_runs_have_room(held, 1))
            continue;
        /* Gaps that met would merge, or have to be scored again. What has been written may end in one. */
        const bool follows_a_gap = index > 1 ? ea_is_gap(held->runs[index - 2]) : ea_longer(path->start) != 0;
        const uint32_t most = ea_length(before) - follows_a_gap;
        const ea_point start = ea_before_matches(both, ea_span((ea_point){most, most}, at), at);
        if (start.query == at.query)
            continue;
        if (ea_length(run) >= EA_LONG_GAP)
            ea_path_note_solved(path, (ea_query_span){start.query - ea_run_span(run).query, at.query});
        index = slide(held, index, at.query - start.query) - 1, at = start;
    }
}
