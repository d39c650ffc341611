#include "ea_placed.h"

/* A chain that reaches this much further than an alignment is more than another place for the same bases. */
#define NEW_BASES 100u

/* A path strays from the diagonals of its ends and its seed by up to so many, and one more for so many bases. */
#define STRAY 16u
#define BASES_A_STRAY 64u

/* A rival that trails by more mismatches than this is a miss. Nearer ones are not counted, so all alleles are tried. */
#define NEAR_MISMATCHES 8u

/* The misses allowed to chains with half the leader's support, and to those that lack at most CLOSE_SEEDS of it. */
#define FAR_MISSES 5u
#define CLOSE_MISSES 24u
#define CLOSE_SEEDS 2u

static bool contains(const ea_placed *placed, const ea_chain *chain, uint32_t seed_length)
{
    const ea_point middle = ea_point_add(chain->seed, seed_length / 2, seed_length / 2);
    const ea_point start = placed->start, end = placed->end, size = ea_span(start, end);
    const bool reverse = placed->reverse;
    if (reverse != chain->reverse || middle.query - start.query > size.query
        || middle.target - start.target > size.target)
        return false;

    const uint32_t own = ea_map_diagonal(middle, reverse), stray = STRAY + size.query / BASES_A_STRAY;
    const ea_point first = {start.target, reverse ? end.query : start.query};
    const ea_point last = {end.target, reverse ? start.query : end.query};
    const uint32_t known[] = {ea_map_diagonal(first, reverse), placed->diagonal, ea_map_diagonal(last, reverse)};
    bool reaches_up = false, reaches_down = false;
    for (size_t at = 0; at < sizeof known / sizeof *known; at++) {
        reaches_up |= known[at] + stray - own <= INT32_MAX;
        reaches_down |= own + stray - known[at] <= INT32_MAX;
    }
    return reaches_up && reaches_down;
}

bool ea_is_placed(const ea_places *places, const ea_chain *chain, uint32_t seed_length)
{
    for (const ea_placed *placed = places->all; placed < places->all + places->count; placed++)
        if (contains(placed, chain, seed_length))
            return true;
    return false;
}

static bool lies_over(const ea_placed *placed, const ea_chain *chain, uint32_t seed_length)
{
    uint32_t end = chain->last + seed_length, span = end - chain->first;
    uint32_t from = ea_max(chain->first, placed->start.query), to = ea_min(end, placed->end.query);
    return from < to && span - (to - from) <= ea_min(span / 2, NEW_BASES);
}

ea_placed *ea_leader_over(ea_places *places, const ea_chain *chain, uint32_t seed_length)
{
    ea_placed *leader = NULL;
    for (ea_placed *placed = places->all; placed < places->all + places->count; placed++)
        if (placed->merit > (leader ? leader->merit : 0) && lies_over(placed, chain, seed_length))
            leader = placed;
    return leader;
}

/* Every seed that a read got right hits its true place, so that place lacks only the few that errors made. */
bool ea_may_rival(const ea_placed *leader, const ea_chain *chain, uint32_t seed_length)
{
    if (leader->settled)
        return false;
    if (chain->support + CLOSE_SEEDS * seed_length >= leader->support)
        return leader->misses < CLOSE_MISSES;
    return 2u * chain->support >= leader->support && leader->misses < FAR_MISSES;
}

bool ea_overruns(const ea_places *places, const ea_placed *found, uint32_t origin, ea_room *room)
{
    const ea_room before = *room;
    for (const ea_placed *other = places->all; other < places->all + places->count; other++) {
        if (other->merit / 2 <= found->merit)
            continue;
        if (other->end.query <= origin && found->start.query + NEW_BASES < other->end.query)
            room->start = ea_max(room->start, other->end.query);
        if (other->start.query >= origin && found->end.query > other->start.query + NEW_BASES)
            room->end = ea_min(room->end, other->start.query);
    }
    return room->start != before.start || room->end != before.end;
}

static uint32_t worth_keeping(const ea_placed *placed) { return placed->beaten ? 0 : placed->merit; }

ea_placed *ea_remember(ea_places *places, ea_placed found, ea_placed *leader, ea_scoring scoring)
{
    if (leader) {
        const uint32_t near = NEAR_MISMATCHES * (uint32_t)(scoring.match + scoring.mismatch);
        leader->misses += found.merit < leader->merit && leader->merit - found.merit > near;
        found.support = leader->support, found.misses = leader->misses;
        (found.merit > leader->merit ? leader : &found)->beaten = true;
    }
    ea_placed *place = &places->all[places->count];
    if (places->count < EA_PLACED) {
        places->count++;
    } else {
        place = places->all;
        for (ea_placed *other = place; other < places->all + EA_PLACED; other++)
            if (worth_keeping(other) < worth_keeping(place))
                place = other;
    }
    *place = found;
    return place;
}

/* A rival that is as good as an alignment would have shown in the stretch where that one was found. */
void ea_forget_before(ea_places *places, uint32_t start)
{
    uint32_t kept = 0;
    for (uint32_t at = 0; at < places->count; at++)
        if (places->all[at].end.query + NEW_BASES > start) {
            places->all[kept] = places->all[at];
            places->all[kept++].settled = true;
        }
    places->count = kept;
}

uint32_t ea_find_uncovered(const ea_places *places, uint32_t *start, uint32_t end)
{
    uint32_t next = end;
    for (uint32_t at = 0; at < places->count; at++) {
        const ea_placed *placed = &places->all[at];
        if (placed->start.query > *start)
            next = ea_min(next, placed->start.query);
        else if (placed->end.query > *start)
            *start = placed->end.query, next = end, at = UINT32_MAX; /* Starts the loop again. */
    }
    return next;
}
