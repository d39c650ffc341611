#include "ea_map.h"

#include <string.h>

#include "ea_view.h"
#include "ea_xdrop.h"

#define RIVALS 7u
#define MOST_SECOND_LOOKS 128u /* In one window. */

/* A chain that reaches this much further than an alignment is more than another place for the same bases. */
#define NEW_BASES 100u

static bool contains(const ea_placed *placed, const ea_chain *chain, uint32_t seed_length)
{
    ea_point middle = ea_point_add(chain->seed, seed_length / 2, seed_length / 2);
    return placed->reverse == chain->reverse
        && middle.query - placed->start.query <= placed->end.query - placed->start.query
        && middle.target - placed->start.target <= placed->end.target - placed->start.target;
}

static bool is_rival(const ea_placed *placed, const ea_chain *chain, uint32_t seed_length)
{
    uint32_t end = chain->last + seed_length, span = end - chain->first;
    uint32_t from = ea_max(chain->first, placed->start.query), to = ea_min(end, placed->end.query);
    return from < to && span - (to - from) <= ea_min(span / 2, NEW_BASES);
}

static const ea_placed *container(const ea_mapper *mapper, const ea_chain *chain, uint32_t seed_length)
{
    for (const ea_placed *placed = mapper->placed; placed < mapper->placed + mapper->placed_count; placed++)
        if (contains(placed, chain, seed_length))
            return placed;
    return NULL;
}

static bool is_worth_extending(ea_mapper *mapper, const ea_chain *chain, uint32_t seed_length)
{
    for (ea_placed *placed = mapper->placed; placed < mapper->placed + mapper->placed_count; placed++)
        if (placed->support && is_rival(placed, chain, seed_length))
            return placed->rivals && 2u * chain->support >= placed->support && placed->rivals--;
    return true;
}

static const ea_placed *remember(ea_mapper *mapper, ea_placed found)
{
    ea_placed *place = &mapper->placed[mapper->placed_count];
    if (mapper->placed_count < EA_PLACED) {
        mapper->placed_count++;
    } else {
        place = mapper->placed;
        for (ea_placed *other = place; other < mapper->placed + EA_PLACED; other++)
            if (other->end.query - other->start.query < place->end.query - place->start.query)
                place = other;
    }
    *place = found;
    return place;
}

/* A rival that is as good as an alignment would have shown in the stretch where that one was found. */
static void forget_before(ea_mapper *mapper, uint32_t start)
{
    uint32_t kept = 0;
    for (uint32_t at = 0; at < mapper->placed_count; at++)
        if (mapper->placed[at].end.query > start) {
            mapper->placed[kept] = mapper->placed[at];
            mapper->placed[kept++].rivals = 0;
        }
    mapper->placed_count = kept;
}

static uint32_t record_at(const ea_reference *reference, uint32_t position)
{
    uint32_t record = 0;
    for (uint32_t beyond = reference->records; beyond - record > 1;) {
        uint32_t middle = record + (beyond - record) / 2;
        *(reference->starts[middle] <= position ? &record : &beyond) = middle;
    }
    return record;
}

/* Walks from `origin` towards the start or the end of the record, and adds to the counts in `found`. */
static ea_peak walk(ea_mapper *mapper, const ea_map_job *job, ea_point origin, bool leftwards, ea_extension *found)
{
    const uint32_t *record = &job->reference->starts[found->record], end_of_runs = 0;
    bool backwards = leftwards != found->reverse;
    uint32_t target_rest = leftwards ? origin.target - record[0] : record[1] - 1 - origin.target;
    uint32_t query_rest = backwards ? origin.query : job->query.length - origin.query;
    /* Preparing more of the reference than its matches could pay a gap for would be most of a short read's time. */
    if (query_rest < EA_BLOCK_BASES)
        target_rest = ea_min(target_rest, query_rest + query_rest * job->scoring.match / job->scoring.gap_extend + 64);

    ea_view target = {job->reference->words, NULL, origin.target, target_rest, leftwards};
    ea_view query = {NULL, &mapper->query, origin.query, query_rest, backwards};
    ea_xdrop xdrop = {.sink = job->sink, .scoring = job->scoring, .limit = job->xdrop};
    ea_sink sink = {ea_xdrop_write, &xdrop};
    ea_job half = {ea_view_source(&target), ea_view_source(&query), sink, job->scoring, EA_NO_STRAND_TEST, &xdrop, {0}};
    ea_align(&mapper->use.walker, &half, job->policy, job->context);
    job->sink.write(job->sink.context, &end_of_runs, 1);
    found->bridged += xdrop.bridged;
    found->decisions += mapper->use.walker.totals.decisions;
    return xdrop.peak;
}

static const ea_placed *extend(ea_mapper *mapper, const ea_map_job *job, const ea_chain *chain)
{
    const ea_reference *reference = job->reference;
    const ea_point origin = ea_point_add(chain->seed, reference->seed_length / 2, reference->seed_length / 2);
    ea_extension found = {.record = record_at(reference, origin.target), .reverse = chain->reverse};
    const ea_peak left = walk(mapper, job, origin, true, &found), right = walk(mapper, job, origin, false, &found);
    ea_point start = {origin.target - left.at.target, origin.query - (chain->reverse ? right : left).at.query};
    ea_point end = ea_point_add(origin, right.at.target, (chain->reverse ? left : right).at.query);

    const bool counts = left.score + right.score >= EA_LEAST_MATCHES * job->scoring.match;
    if (counts) {
        found.left_runs = left.runs, found.right_runs = right.runs;
        found.target_start = start.target - reference->starts[found.record];
        found.target_end = end.target - reference->starts[found.record];
        found.query_start = start.query, found.query_end = end.query;
        uint32_t seeded = chain->support + mapper->chains.common_seeds * reference->seed_length;
        found.quality_cap = ea_min(2 * EA_BEST_QUALITY * chain->support / seeded, EA_BEST_QUALITY);
    }
    uint32_t words[EA_EXTENSION_WORDS];
    memcpy(words, &found, sizeof words);
    job->sink.write(job->sink.context, words, EA_EXTENSION_WORDS);

    if (!counts)
        start.query = ea_min(start.query, chain->seed.query), end.query++;
    return remember(mapper, (ea_placed){start, end, counts ? chain->support : 0, RIVALS, chain->reverse});
}

/* Returns whether a chain goes on beyond its alignment, as it does where the score drops between two good stretches. */
static bool map_stretch(ea_mapper *mapper, const ea_map_job *job, uint32_t start, uint32_t end)
{
    const uint32_t seed_length = job->reference->seed_length;
    bool goes_on = false;
    ea_find_chains(&mapper->chains, mapper->use.slots, job->reference, &mapper->query, start, end);
    for (uint32_t at = 0; at < mapper->chains.count && !mapper->query.failed; at++) {
        const ea_chain *chain = &mapper->chains.best[at];
        const ea_placed *placed = container(mapper, chain, seed_length);
        if (!placed && is_worth_extending(mapper, chain, seed_length))
            placed = extend(mapper, job, chain);
        if (placed)
            goes_on |= chain->first + seed_length < placed->start.query || chain->last > placed->end.query;
    }
    return goes_on;
}

/* Moves `start` to the first base that no alignment covers, and returns where the next one begins. */
static uint32_t find_uncovered(const ea_mapper *mapper, uint32_t *start, uint32_t end)
{
    uint32_t next = end;
    for (uint32_t at = 0; at < mapper->placed_count; at++) {
        const ea_placed *placed = &mapper->placed[at];
        if (placed->start.query > *start)
            next = ea_min(next, placed->start.query);
        else if (placed->end.query > *start)
            *start = placed->end.query, next = end, at = UINT32_MAX; /* Starts the loop again. */
    }
    return next;
}

/* Every chain there would be a rival that is too late, and in a repeat, finding them is most of the work. */
static bool is_covered(const ea_mapper *mapper, uint32_t start, uint32_t end)
{
    for (const ea_placed *placed = mapper->placed; placed < mapper->placed + mapper->placed_count; placed++)
        if (placed->support && placed->start.query <= start && placed->end.query >= end)
            return true;
    return false;
}

ea_status ea_map(ea_mapper *mapper, const ea_map_job *job)
{
    ea_sequence_open(&mapper->query, job->query);
    mapper->placed_count = 0;
    for (uint32_t window = 0; window < job->query.length && !mapper->query.failed; window += EA_CHAIN_WINDOW) {
        const uint32_t window_end = ea_min(window + EA_CHAIN_WINDOW, job->query.length);
        forget_before(mapper, window);
        if (is_covered(mapper, window, window_end + job->reference->seed_length)
            || !map_stretch(mapper, job, window, window_end))
            continue;
        for (uint32_t start = window, looks = 0; looks < MOST_SECOND_LOOKS; looks++) {
            const uint32_t end = find_uncovered(mapper, &start, window_end);
            if (start >= window_end)
                break;
            forget_before(mapper, start);
            if (!map_stretch(mapper, job, start, end))
                start = end;
        }
    }
    return mapper->query.failed ? EA_ABANDONED : EA_DONE;
}
