#include "ea_align.h"

/*
 * Matches earn credit, up to FULL_CREDIT, and moves spend it. A path that would be normal in a noisy read is a sign
 * of a wrong diagonal in a clean one, so the rates follow the usual run of matches.
 */
#define FULL_CREDIT 256

struct ea_tolerance {
    uint32_t trusted_run; /* Unlikely off the best path, so a bridge may start from the end of one. */
    int32_t match, mismatch, gap, gap_base;
};

/* Fitted on simulated pairs, for the least excess cost at each share of bridged bases. */
static const struct ea_tolerance TOLERANCES[] = {
    {8, 9, 10, 44, 10},  /* A pair that has needed many bridges. */
    {8, 10, 14, 36, 17}, /* Usual runs under 16. */
    {16, 4, 30, 40, 16}, /* 16 to 31, and so on. */
    {16, 3, 45, 46, 20},
    {32, 2, 64, 48, 32},
    {32, 2, 80, 96, 64},
};

/* The usual run is an average over about this many. */
#define RUNS_REMEMBERED 64u
#define LONGEST_COUNTED_RUN 1024u

/* Bridges are slow, so past one base in this many they are kept for when the walk is plainly lost. */
#define BRIDGE_RATION 10u
#define BRIDGE_ALLOWANCE 512u

/* Near an end the right move depends on the lengths, which the network does not see. */
#define END_ZONE (EA_MAX_GAP + 4u)

/* A rest this short is cheaper to bridge whole than to search. */
#define SHORT_REST 64u

/* A walk with no anchor within this many trusted runs settles for a shorter one, and may be on the wrong strand. */
#define NEAR_ANCHOR 32u

/* With no anchor in reach, an extension tries this many more bases, for as long as they raise its score. */
#define TAIL 96u

/* No run of matches earns this back. */
#define LOST_FOR_GOOD (INT32_MIN / 2)

static inline void note_run(ea_walker *walker, uint32_t run)
{
    walker->recent_matches += ea_min(run, LONGEST_COUNTED_RUN);
    walker->recent_runs++;
}

static inline void trust(ea_walker *walker)
{
    bool rationed = (uint64_t)walker->totals.bridged * BRIDGE_RATION > walker->at.query + BRIDGE_ALLOWANCE;
    if (walker->recent_runs > RUNS_REMEMBERED)
        walker->recent_runs /= 2, walker->recent_matches /= 2;
    uint32_t cleanness = 0;
    for (uint32_t usual_run = 16; usual_run <= 128; usual_run *= 2)
        cleanness += walker->recent_matches >= usual_run * walker->recent_runs;
    walker->tolerance = &TOLERANCES[rationed ? 0 : 1 + cleanness];
    if (walker->path.count > EA_PATH_RUNS / 2) {
        ea_path_flush(&walker->path);
        if (walker->xdrop && ea_has_dropped(walker->xdrop))
            walker->credit = LOST_FOR_GOOD;
    }
    walker->trusted = walker->at;
    walker->trusted_runs = walker->path.count;
    walker->trusted_last_run = walker->path.runs[walker->path.count - 1];
}

static void undo_to_trusted(ea_walker *walker)
{
    walker->path.count = walker->trusted_runs;
    walker->path.runs[walker->trusted_runs - 1] = walker->trusted_last_run;
}

static void resume_at(ea_walker *walker, ea_point at, bool skip)
{
    uint32_t run = skip ? ea_count_matches(&walker->both, at, UINT32_MAX) : 0;
    ea_path_commit(&walker->path, EA_MATCH, run);
    walker->at = ea_point_add(at, run, run);
    walker->credit = FULL_CREDIT;
    note_run(walker, run);
    trust(walker);
}

static bool finds_other_strand(ea_walker *walker)
{
    uint32_t walked = walker->trusted.query - walker->totals.bridged;
    if (walker->without & EA_NO_STRAND_TEST || walked >= ea_shorter(ea_corner(&walker->both)) / 2)
        return false;
    walker->without |= EA_NO_STRAND_TEST;
    return ea_is_other_strand(&walker->memory.strand, &walker->both);
}

/* Undoes the path since the last trusted run and bridges from there, until the network can take over again. */
static ea_status recover(ea_walker *walker)
{
    ea_sequences *both = &walker->both;
    do {
        ea_point from = walker->trusted, to = ea_corner(both), rest = ea_span(from, to);
        if (ea_failed(both))
            return EA_ABANDONED;
        if (!ea_longer(rest)) {
            ea_path_close(&walker->path);
            return EA_DONE;
        }
        bool search = ea_longer(rest) > SHORT_REST;
        uint32_t run = walker->tolerance->trusted_run;
        if (!search || !ea_find_anchor(&walker->memory.anchor, both, from, NEAR_ANCHOR * run, run, &to)) {
            if (finds_other_strand(walker))
                return EA_OTHER_STRAND;
            if (search)
                ea_find_anchor(&walker->memory.anchor, both, from, UINT32_MAX, 0, &to);
        }
        undo_to_trusted(walker);
        to = ea_bridge(&walker->memory.band, both, &walker->path, from, to);
        walker->totals.bridged += to.query - from.query;
        resume_at(walker, to, true);
    } while (ea_shorter(ea_span(walker->at, ea_corner(both))) < END_ZONE);
    return EA_DECIDE;
}

/* Undoes the path since the last trusted point, and returns the extension's best point up to there. */
static ea_point settle(ea_walker *walker)
{
    ea_path *path = &walker->path;
    undo_to_trusted(walker);
    ea_path_flush(path);
    walker->trusted_runs = path->count;
    return ea_peak_after(walker->xdrop, path->runs[0]).at;
}

/* The same for an extension. It ends when no bridge keeps the score within the limit. */
static ea_status recover_extension(ea_walker *walker, bool lost)
{
    ea_sequences *both = &walker->both;
    ea_xdrop *xdrop = walker->xdrop;
    const ea_point corner = ea_corner(both);
    const uint32_t reach = ea_xdrop_reach(xdrop);
    if (settle(walker).query >= walker->bridge_end)
        xdrop->bridged = walker->totals.bridged;

    while (!ea_has_dropped(xdrop) && ea_shorter(ea_span(walker->trusted, corner)) && !ea_failed(both)) {
        /* Short of an end, a walk that is not lost knows the diagonal best. */
        const ea_point from = walker->trusted, last = lost ? from : walker->at;
        const uint32_t rest = ea_shorter(ea_span(last, corner)), run = walker->tolerance->trusted_run;
        ea_point to = ea_point_add(last, ea_min(rest, TAIL), ea_min(rest, TAIL));
        bool anchored = rest > SHORT_REST
            && (ea_find_anchor(&walker->memory.anchor, both, from, ea_min(NEAR_ANCHOR * run, reach), run, &to)
                || ea_find_anchor(&walker->memory.anchor, both, from, reach, 0, &to));
        to = ea_bridge(&walker->memory.band, both, &walker->path, from, to);
        walker->totals.bridged += to.query - from.query;
        walker->bridge_end = to.query;
        resume_at(walker, to, true);

        const ea_point peak = settle(walker);
        if (peak.query > from.query)
            xdrop->bridged = walker->totals.bridged - (to.query - ea_min(peak.query, to.query));
        if (!anchored && peak.query + TAIL / 2 < to.query)
            break;
        lost = false;
        if (!ea_has_dropped(xdrop) && ea_shorter(ea_span(walker->at, corner)) >= END_ZONE)
            return EA_DECIDE;
    }
    ea_path_close(&walker->path);
    return ea_failed(both) ? EA_ABANDONED : EA_DONE;
}

static inline ea_status look(ea_walker *walker)
{
    ea_dotplot(&walker->both, walker->at, walker->dotplot);
#ifdef EA_IMAGE_WINDOW
    ea_image(&walker->both, walker->at, walker->image);
#endif
    return EA_DECIDE;
}

static ea_status observe_without_bridge(ea_walker *walker)
{
    const ea_point rest = ea_span(walker->at, ea_corner(&walker->both));
    if (ea_failed(&walker->both))
        return EA_ABANDONED;
    if (ea_shorter(rest))
        return look(walker);
    ea_path_commit(&walker->path, rest.query ? EA_INSERTION : EA_DELETION, ea_longer(rest));
    ea_path_close(&walker->path);
    return EA_DONE;
}

static inline ea_status observe(ea_walker *walker)
{
    bool lost = walker->credit < 0 || walker->path.count > EA_PATH_RUNS - 2;
    if (lost || ea_shorter(ea_span(walker->at, ea_corner(&walker->both))) < END_ZONE) {
        ea_status status = walker->xdrop ? recover_extension(walker, lost) : recover(walker);
        if (status != EA_DECIDE)
            return status;
    }
    return look(walker);
}

static inline void take(ea_walker *walker, ea_operation operation, uint32_t length, int32_t debit, uint32_t matches,
                        uint32_t visible)
{
    ea_path *path = &walker->path;
    ea_point at = ea_point_add(walker->at, length * (operation != EA_INSERTION), length * (operation != EA_DELETION));
    uint32_t run = ea_trailing_ones(matches);
    if (run == visible)
        run += ea_count_matches(&walker->both, ea_point_add(at, run, run), UINT32_MAX);
    ea_path_push(path, operation, length);
    path->runs[path->count] = run << 2 | EA_MATCH;
    path->count += run != 0;
    walker->at = ea_point_add(at, run, run);

    int32_t credit = walker->credit - debit + walker->tolerance->match * (int32_t)ea_min(run, LONGEST_COUNTED_RUN);
    note_run(walker, run);
    walker->credit = credit < FULL_CREDIT ? credit : FULL_CREDIT;
    if (run >= walker->tolerance->trusted_run && credit >= FULL_CREDIT)
        trust(walker);
}

/* With skipping or the bridge off. */
static ea_status step_slowly(ea_walker *walker, int move)
{
    const struct ea_tolerance *rates = walker->tolerance;
    const ea_point rest = ea_span(walker->at, ea_corner(&walker->both));
    const uint32_t gap = ea_min(ea_distance((uint32_t)move, EA_FORWARD), move < EA_FORWARD ? rest.query : rest.target);
    const ea_operation pairing = walker->dotplot[EA_FORWARD] & 1 ? EA_MATCH : EA_MISMATCH;
    const ea_operation operation = !gap ? pairing : move < EA_FORWARD ? EA_INSERTION : EA_DELETION;
    const uint32_t length = ea_max(gap, 1);
    ea_path_commit(&walker->path, operation, length);
    walker->at = ea_point_add(walker->at, length * (operation != EA_INSERTION), length * (operation != EA_DELETION));
    if (walker->without & EA_NO_BRIDGE) {
        resume_at(walker, walker->at, !(walker->without & EA_NO_SKIP));
        return observe_without_bridge(walker);
    }

    if (operation != EA_MATCH) {
        note_run(walker, walker->streak);
        walker->streak = 0;
        walker->credit -= gap ? rates->gap + rates->gap_base * (int32_t)gap : rates->mismatch;
    } else {
        walker->credit = walker->credit + rates->match < FULL_CREDIT ? walker->credit + rates->match : FULL_CREDIT;
        if (++walker->streak >= rates->trusted_run && walker->credit == FULL_CREDIT)
            trust(walker);
    }
    return observe(walker);
}

static inline ea_status step(ea_walker *walker, int move)
{
    const struct ea_tolerance *rates = walker->tolerance;
    walker->totals.decisions++;
#ifdef EA_IMAGE_WINDOW
    move ^= move < 2; /* The papers put forward first. */
#endif
    if (walker->without & (EA_NO_SKIP | EA_NO_BRIDGE))
        return step_slowly(walker, move);
    /* Most moves are forward. As a branch, that lets the processor start on the next decision before this one ends. */
    if (move == EA_FORWARD) {
        take(walker, EA_MISMATCH, 1, rates->mismatch, walker->dotplot[EA_FORWARD] >> 1, 31);
    } else {
        uint32_t gap = ea_distance((uint32_t)move, EA_FORWARD);
        take(walker, move < EA_FORWARD ? EA_INSERTION : EA_DELETION, gap, rates->gap + rates->gap_base * (int32_t)gap,
             walker->dotplot[move], 32);
    }
    return observe(walker);
}

static ea_status bridge_everything(ea_walker *walker)
{
    const ea_point origin = {0, 0}, corner = ea_corner(&walker->both);
    const ea_point end = ea_bridge(&walker->memory.band, &walker->both, &walker->path, origin, corner);
    ea_path_commit(&walker->path, EA_MATCH, corner.query - end.query);
    ea_path_close(&walker->path);
    walker->totals.bridged = corner.query;
    return ea_failed(&walker->both) ? EA_ABANDONED : EA_DONE;
}

ea_status ea_walk_start(ea_walker *walker, const ea_job *job)
{
    const ea_point origin = {0, 0};
    ea_sequence_open(&walker->both.target, job->target);
    ea_sequence_open(&walker->both.query, job->query);
    ea_path_open(&walker->path, job, &walker->totals);
    walker->without = job->without;
    walker->streak = 0;
    walker->xdrop = job->xdrop;
    walker->both.open_ended = job->xdrop != NULL;
    walker->bridge_end = 0;
    walker->recent_runs = 1;
    walker->recent_matches = 8;
    if (job->without & EA_NO_NETWORK)
        return bridge_everything(walker);
    resume_at(walker, origin, !(job->without & EA_NO_SKIP));
    return job->without & EA_NO_BRIDGE ? observe_without_bridge(walker) : observe(walker);
}

ea_status ea_walk_move(ea_walker *walker, int move) { return step(walker, move); }

ea_status ea_align(ea_walker *walker, const ea_job *job, ea_policy policy, void *context)
{
    ea_status status = ea_walk_start(walker, job);
    while (status == EA_DECIDE)
        status = step(walker, policy(context, EA_OBSERVATION(walker)));
    return status;
}
