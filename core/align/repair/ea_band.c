#include "ea_band.h"

#define UNREACHABLE (-20000)

/* What is unreachable must stay below every real score, and above the least number that 16 bits hold. */
#define MOST_SPREAD 19000u
#define MOST_FALL 12000u

/* Of the border cell that is `rest` bases from the end. */
static inline int border_score(const ea_band *band, uint32_t rest, uint8_t free_gap)
{
    return band->box.free & free_gap ? band->extend * (int)rest : rest ? -band->open : 0;
}

static inline uint32_t padded_width(const ea_box *box)
{
    return (((uint32_t)box->band.high - (uint32_t)box->band.low) / EA_BAND_STEP + 1) * EA_BAND_STEP;
}

/* Each defines load_target, load_query, fill, start_score, bases_match and best_move. Both find the same path. */
#if EA_VECTORS
#include "ea_band_vector.h"
#else
#include "ea_band_scalar.h"
#endif

ea_box ea_band_box(ea_point size, ea_diagonals wanted, uint8_t free)
{
    return (ea_box){size, ea_diagonals_within(wanted, (ea_diagonals){-(int32_t)size.query, (int32_t)size.target}),
                    free};
}

bool ea_band_fits(const ea_box *box, ea_scoring scoring)
{
    const uint32_t width = padded_width(box), span = box->size.target + box->size.query;
    const uint32_t rise = scoring.match + 2u * scoring.gap_extend;
    const uint32_t fall = scoring.mismatch - ea_min(scoring.mismatch, 2u * scoring.gap_extend);
    return ea_longer(box->size) <= EA_BAND_SIDE && width <= EA_BAND_WIDEST && span * width <= 2 * EA_BAND_CELLS
        && span * (rise + fall) <= 2 * MOST_SPREAD && span * fall <= 2 * MOST_FALL;
}

/* Moves `at` to the best of the starts that a free gap reaches, and returns its score. */
static int32_t choose_start(ea_band *band)
{
    const ea_box *box = &band->box;
    const int32_t low = box->free & EA_FREE_FIRST_INSERTION ? box->band.low : 0;
    const int32_t high = box->free & EA_FREE_FIRST_DELETION ? box->band.high : 0;
    int32_t best = start_score(band, 0), chosen = 0;
    for (int32_t diagonal = low; diagonal <= high; diagonal++) {
        const int32_t score = start_score(band, diagonal) + band->extend * (diagonal < 0 ? -diagonal : diagonal);
        if (score > best)
            best = score, chosen = diagonal;
    }
    band->at = (ea_point){chosen > 0 ? (uint32_t)chosen : 0, chosen < 0 ? (uint32_t)-chosen : 0};
    return best;
}

int32_t ea_band_solve(ea_band *band, const ea_box *box, ea_scoring scoring, ea_sequences *both, ea_point from,
                      ea_point omitted)
{
    const ea_point size = box->size;
    const ea_point before = {size.target >> (omitted.target != 0), size.query >> (omitted.query != 0)};
    band->box = *box;
    band->open = scoring.gap_open, band->extend = scoring.gap_extend;
    band->match = (int16_t)(2 * band->extend + scoring.match);
    band->mismatch = (int16_t)(2 * band->extend - scoring.mismatch);

    const ea_point later = ea_point_add(ea_point_add(from, before.target, before.query), omitted.target, omitted.query);
    load_target(band, 0, &both->target, from.target, before.target);
    load_target(band, before.target, &both->target, later.target, size.target - before.target);
    load_query(band, 0, &both->query, from.query, before.query);
    load_query(band, before.query, &both->query, later.query, size.query - before.query);
    fill(band);
    return choose_start(band) - band->extend * (int32_t)(size.target + size.query);
}

ea_run ea_band_follow(ea_band *band)
{
    const ea_run move = bases_match(band, band->at) ? ea_run_of(EA_MATCH, 1) : best_move(band, band->at);
    band->at = ea_point_after(band->at, move);
    return move;
}
