/*
 * Exact affine alignment of a short stretch, within a band of diagonals. The programme runs backwards from the end, so
 * the best path is then followed forwards as the walker goes: through every match, with gaps as far right as they lie.
 */
#ifndef EA_BAND_H
#define EA_BAND_H

#include "ea_sequence.h"

#define EA_BAND_SIDE 1024u
#define EA_BAND_CELLS 262144u
#define EA_BAND_WIDEST 512u
#define EA_BAND_STEP 32u /* The limits count a band's width in these, which fill every processor's vectors. */
#define EA_BAND_TRACE_WORDS 4096
#define EA_BAND_PADDING (EA_BAND_WIDEST / 2 + 32u)

/* The gaps at a stretch's two ends that cost nothing. */
enum { EA_FREE_FIRST_DELETION = 1, EA_FREE_FIRST_INSERTION = 2, EA_FREE_LAST_DELETION = 4, EA_FREE_LAST_INSERTION = 8 };
enum { EA_FREE_START = 3, EA_FREE_END = 12 };

/* From `low` to `high`. A point's diagonal is its place in the target less that in the query. */
typedef struct {
    int32_t low, high;
} ea_diagonals;

/* Those that lie in both. */
static inline ea_diagonals ea_diagonals_within(ea_diagonals a, ea_diagonals b)
{
    return (ea_diagonals){a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

/* What is to be solved. */
typedef struct {
    ea_point size;
    ea_diagonals band;
    uint8_t free;
} ea_box;

typedef struct {
    ea_box box;
    int16_t match, mismatch, open, extend; /* The first two include an extension a base, so a gap grows for free. */
    ea_point at;                           /* How far the best path has been followed. */
#if EA_VECTORS
    int16_t target[EA_BAND_SIDE + 2 * EA_BAND_PADDING], query[EA_BAND_SIDE + 2 * EA_BAND_PADDING];
    int16_t *scores;
#else
    int8_t pairings[EA_BAND_SIDE][5]; /* Each target base's score against A, C, T, G and N. */
    uint8_t query[EA_BAND_SIDE];
    struct ea_front {
        int16_t best, insertion;
    } front[EA_BAND_WIDEST + 2];
    int first_traced, end_traced; /* The rows that `trace` holds. */
    uint32_t trace[EA_BAND_TRACE_WORDS];
#endif
} ea_band;

/* A box with those of the `wanted` diagonals that cross it. They must hold those of its two ends. */
ea_box ea_band_box(ea_point size, ea_diagonals wanted, uint8_t free);

/* Whether it is within the limits above, and its scores fit in 16 bits. */
bool ea_band_fits(const ea_box *box, ea_scoring scoring);

/*
 * Returns the best score of a box that fits. Its bases start at `from`, and `omitted` more are left out at its middle.
 * `at` is then past any free gap at the start.
 */
int32_t ea_band_solve(ea_band *band, const ea_box *box, ea_scoring scoring, ea_sequences *both, ea_point from,
                      ea_point omitted);

/* The best path's next column or gap. Call it while `at` is short of the end of both sides. */
ea_run ea_band_follow(ea_band *band);

#endif
