#include "ea_xdrop.h"

/* Unrelated bases cost a mismatch for about every five. Bases that are too little alike to anchor cost far less. */
#define WEAK_BASES_A_MISMATCH 18u

/*
 * A gap of up to this many bases costs at most so many matches. Chance gives about 12 within that reach.
 * A limit below the default asks for tight alignments, and then every gap costs in full.
 */
#define LEAST_SPANNING_LIMIT 400u
#define LONGEST_SPANNED_GAP 2048u
#define MATCHES_FOR_A_GAP 25u

/* Likewise for the Ns in a run of mismatches, of which there must be a few to make it worth looking. */
#define MATCHES_FOR_UNKNOWNS 12u
#define SHORTEST_UNKNOWN_RUN 4u

/* No event alone ends an extension, however steep the scoring. */
static inline uint32_t capped(const ea_xdrop *xdrop, uint32_t cost, uint32_t matches)
{
    return ea_min(cost, ea_min(matches * xdrop->scoring.match, xdrop->limit / 2));
}

static uint32_t cost_of_mismatches(const ea_xdrop *xdrop, uint32_t length)
{
    const ea_scoring scoring = xdrop->scoring;
    uint32_t unknown = 0;
    for (uint32_t done = 0; done < length; done++) {
        const uint32_t run = ea_count_unknown(xdrop->both, ea_point_add(xdrop->at, done, done), length - done);
        unknown += run, done += run;
    }
    return ea_min(length - unknown, EA_MAX_XDROP + 1) * scoring.mismatch
        + capped(xdrop, ea_min(unknown, EA_MAX_XDROP) * scoring.mismatch, MATCHES_FOR_UNKNOWNS);
}

static inline uint32_t cost_of(const ea_xdrop *xdrop, ea_run run)
{
    const ea_scoring scoring = xdrop->scoring;
    const uint32_t length = ea_length(run);
    if (!ea_is_gap(run))
        return length < SHORTEST_UNKNOWN_RUN ? length * scoring.mismatch : cost_of_mismatches(xdrop, length);
    const uint32_t cost = ea_min(length, EA_MAX_XDROP + 1) * scoring.gap_extend;
    const bool spanned = length <= LONGEST_SPANNED_GAP && xdrop->limit >= LEAST_SPANNING_LIMIT;
    return scoring.gap_open + (spanned ? capped(xdrop, cost, MATCHES_FOR_A_GAP) : cost);
}

/* Returns how many of the runs came before the drop. */
static size_t follow(ea_xdrop *xdrop, const ea_run *runs, size_t count)
{
    const ea_scoring scoring = xdrop->scoring;
    size_t used = 0;
    for (; used < count && !ea_has_dropped(xdrop); used++) {
        const ea_run run = runs[used];
        const bool matches = (run & 3) == EA_MATCH;
        const int64_t gain =
            (matches ? (int64_t)ea_length(run) * scoring.match : -(int64_t)cost_of(xdrop, run)) - xdrop->drop;
        xdrop->at = ea_point_after(xdrop->at, run);
        xdrop->runs++;
        xdrop->drop = gain > 0 ? 0 : (uint32_t)-gain;
        if (gain > 0)
            xdrop->peak = (ea_peak){xdrop->peak.score + gain, xdrop->at, xdrop->runs};
    }

    /* Clipping would hide a variant in the last few bases, so reaching an end is worth about one. */
    const bool at_an_end = !ea_shorter(ea_span(xdrop->at, ea_corner(xdrop->both)));
    if (used && at_an_end && !ea_is_gap(runs[used - 1]) && xdrop->drop <= (uint32_t)scoring.mismatch + scoring.match) {
        xdrop->peak = (ea_peak){xdrop->peak.score - xdrop->drop, xdrop->at, xdrop->runs};
        xdrop->drop = 0;
    }
    return used;
}

void ea_xdrop_write(void *context, const ea_run *runs, size_t count)
{
    ea_xdrop *xdrop = context;
    const uint32_t peak_before = xdrop->peak.runs;
    const size_t used = follow(xdrop, runs, count);
    if (xdrop->peak.runs != peak_before)
        xdrop->bridged = ea_path_solved_before(xdrop->path, xdrop->peak.at.query);
    if (used)
        xdrop->sink.write(xdrop->sink.context, runs, used);
}

ea_xdrop ea_xdrop_ahead(const ea_xdrop *xdrop)
{
    const ea_runs *held = &xdrop->path->held;
    const uint32_t first = !ea_length(held->runs[0]);
    ea_xdrop later = *xdrop;
    follow(&later, held->runs + first, held->count - first);
    return later;
}

uint32_t ea_xdrop_reach(const ea_xdrop *xdrop)
{
    const uint32_t weak = WEAK_BASES_A_MISMATCH * xdrop->limit / xdrop->scoring.mismatch;
    const bool spans_gaps = xdrop->limit >= LEAST_SPANNING_LIMIT;
    const uint32_t gap = ea_max(xdrop->limit / xdrop->scoring.gap_extend, spans_gaps ? LONGEST_SPANNED_GAP : 0);
    return ea_max(weak, gap + gap / 8) + 64;
}
