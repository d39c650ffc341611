/*
 * The band's loops for a processor with vectors. The cells of a line, or anti-diagonal, do not depend on each other,
 * and lie on every second diagonal. Every score is kept, and moves are read off them.
 */
#ifndef EA_BAND_VECTOR_H
#define EA_BAND_VECTOR_H

#include <string.h>

#if defined(__AVX2__)
#include <immintrin.h>
#define LANES 16
#define EACH_LANE(f) \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#define LARGER(a, b) (lanes) _mm256_max_epi16((__m256i)(a), (__m256i)(b))
#define SMALLER(a, b) (lanes) _mm256_min_epi16((__m256i)(a), (__m256i)(b))
#else
#define LANES 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#if defined(__SSE2__)
#include <emmintrin.h>
#define LARGER(a, b) (lanes) _mm_max_epi16((__m128i)(a), (__m128i)(b))
#define SMALLER(a, b) (lanes) _mm_min_epi16((__m128i)(a), (__m128i)(b))
#else
#include <arm_neon.h>
#define LARGER(a, b) (lanes) vmaxq_s16((int16x8_t)(a), (int16x8_t)(b))
#define SMALLER(a, b) (lanes) vminq_s16((int16x8_t)(a), (int16x8_t)(b))
#endif
#endif

typedef int16_t lanes __attribute__((vector_size(2 * LANES)));
typedef int16_t loose_lanes __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

#ifdef __clang__
#define SHUFFLED(a, b, pick) __builtin_shufflevector(a, b, EACH_LANE(pick))
#else
#define SHUFFLED(a, b, pick) __builtin_shuffle(a, b, (lanes){EACH_LANE(pick)})
#endif
#define LANE_ABOVE(i) (i + 1)
#define LANE_BELOW(i) (i + LANES - 1)
#define LANE_DIAGONAL(i) (2 * i)
#define RISING_BIT(i) (int16_t)(1 << i)
#define FALLING_BIT(i) (int16_t)(1 << (LANES - 1 - i))

/* A query's code and a target's share no bit if their bases match. N has every bit, and what lies past the end none. */
enum { TARGET_CODE = 5, QUERY_CODE = 10, LOW_BITS = 3, HIGH_BITS = 12, UNKNOWN_CODE = 15 };

/* The query is stored backwards, as a line meets it. */
#define TARGET_AT(at) ((int)EA_BAND_PADDING + (int)(at))
#define QUERY_AT(at) ((int)(EA_BAND_PADDING + EA_BAND_SIDE) - (int)(at))

static inline lanes splat(int value) { return (lanes){0} + (int16_t)value; }
static inline lanes larger(lanes a, lanes b) { return LARGER(a, b); }

static inline lanes codes_of(ea_word word, uint32_t shift, lanes bits, int16_t code)
{
    const lanes low = (splat((int)(word.low >> shift)) & bits) == bits;
    const lanes high = (splat((int)(word.high >> shift)) & bits) == bits;
    const lanes unknown = (splat((int)(word.known >> shift)) & bits) == 0;
    return ((low & (int16_t)LOW_BITS) ^ (high & (int16_t)HIGH_BITS) ^ code) | (unknown & (int16_t)UNKNOWN_CODE);
}

static inline void load_target(ea_band *band, uint32_t offset, ea_sequence *target, uint32_t at, uint32_t count)
{
    for (uint32_t done = 0; done < count; done += 32) {
        const ea_word word = ea_word_at(target, at + done);
        for (uint32_t shift = 0; shift < 32; shift += LANES)
            *(loose_lanes *)&band->target[TARGET_AT(offset + done + shift)]
                = codes_of(word, shift, (lanes){EACH_LANE(RISING_BIT)}, TARGET_CODE);
    }
}

static inline void load_query(ea_band *band, uint32_t offset, ea_sequence *query, uint32_t at, uint32_t count)
{
    for (uint32_t done = 0; done < count; done += 32) {
        const ea_word word = ea_word_at(query, at + done);
        for (uint32_t shift = 0; shift < 32; shift += LANES)
            *(loose_lanes *)&band->query[QUERY_AT(offset + done + shift + LANES - 1)]
                = codes_of(word, shift, (lanes){EACH_LANE(FALLING_BIT)}, QUERY_CODE);
    }
}

static inline int lanes_a_line(const ea_band *band) { return (int)padded_width(&band->box) / 2; }

static inline int cell_of(const ea_band *band, int line, int diagonal)
{
    return line * lanes_a_line(band) + ((diagonal - band->box.band.low) >> 1);
}

/* The last two lines lie outside the box but for its corner. From there, matches carry a free gap's score inside. */
static inline void fill_last_lines(ea_band *band)
{
    const ea_box *box = &band->box;
    const int last = (int)(box->size.target + box->size.query), corner = ea_diagonal(box->size);
    for (int cell = 0; cell < 2 * lanes_a_line(band); cell += LANES)
        *(loose_lanes *)&band->scores[last * lanes_a_line(band) + cell] = splat(UNREACHABLE);
    band->scores[cell_of(band, last, corner)] = 0;
    if (!(box->free & EA_FREE_END))
        return;

    memset(&band->target[TARGET_AT(box->size.target)], 0, (size_t)lanes_a_line(band) * sizeof *band->target);
    memset(&band->query[QUERY_AT(box->size.query) + 1 - lanes_a_line(band)], 0,
           (size_t)lanes_a_line(band) * sizeof *band->query);
    for (int diagonal = box->band.low; diagonal <= box->band.high; diagonal++) {
        const int rest = diagonal < corner ? corner - diagonal : diagonal - corner;
        const uint8_t gap = diagonal < corner ? EA_FREE_LAST_DELETION : EA_FREE_LAST_INSERTION;
        band->scores[cell_of(band, last + rest % 2, diagonal)]
            = (int16_t)(border_score(band, (uint32_t)rest, gap) - (rest + 1) / 2 * band->match);
    }
}

/* The best scores of going on from a line's cells inside a gap. */
typedef struct {
    lanes deletion[EA_BAND_WIDEST / 2 / LANES], insertion[EA_BAND_WIDEST / 2 / LANES];
} gap_scores;

/* So many last vectors may reach past the band. Only a deletion leads there, so that is all that a wall must stop. */
#define WALLED ((int)EA_BAND_STEP / 2 / LANES)

typedef struct {
    lanes mismatch, lead, open;
    lanes walls[2][WALLED]; /* For even diagonals and odd. */
} vector_scoring;

/* `odd` says which diagonals it crosses, counted from the band's lowest. */
static inline __attribute__((always_inline)) void fill_line(int16_t *scores, const int16_t *target,
                                                            const int16_t *query, gap_scores *gaps, vector_scoring s,
                                                            int vectors, bool odd)
{
    lanes below = splat(UNREACHABLE);
    for (int v = 0; v < vectors; v++) {
        lanes deleted = gaps->deletion[v], inserted = gaps->insertion[v];
        if (odd) {
            deleted = SHUFFLED(deleted, v + 1 < vectors ? gaps->deletion[v + 1] : splat(UNREACHABLE), LANE_ABOVE);
        } else {
            const lanes own = inserted;
            inserted = SHUFFLED(below, own, LANE_BELOW);
            below = own;
        }
        const lanes same = (*(const loose_lanes *)&target[v * LANES] & *(const loose_lanes *)&query[v * LANES]) == 0;
        const lanes paired = *(loose_lanes *)&scores[(2 * vectors + v) * LANES] + (s.mismatch + (same & s.lead));
        *(loose_lanes *)&scores[v * LANES] = larger(larger(deleted, inserted), paired);
        /* Not from that best score, since the next line would wait one instruction longer. */
        gaps->deletion[v] = larger(larger(paired - s.open, deleted), inserted - s.open);
        gaps->insertion[v] = larger(larger(paired - s.open, inserted), deleted - s.open);
        if (v >= vectors - WALLED)
            gaps->deletion[v] = SMALLER(gaps->deletion[v], s.walls[odd][v - (vectors - WALLED)]);
    }
}

static inline __attribute__((always_inline)) void fill_lines(ea_band *band, int vectors)
{
    vector_scoring s = {
        .mismatch = splat(band->mismatch), .lead = splat(band->match - band->mismatch), .open = splat(band->open)};
    const int low = band->box.band.low, stride = vectors * LANES;
    for (int odd = 0; odd < 2; odd++)
        for (int v = 0; v < WALLED; v++) {
            const int room = band->box.band.high - low - odd - 2 * LANES * (vectors - WALLED + v);
            const lanes outside = (lanes){EACH_LANE(LANE_DIAGONAL)} > splat(room);
            s.walls[odd][v] = (outside & (int16_t)UNREACHABLE) | (~outside & (int16_t)INT16_MAX);
        }
    int line = (int)(band->box.size.target + band->box.size.query);
    int16_t *scores = &band->scores[line * stride];
    gap_scores gaps;
    for (int v = 0; v < vectors; v++)
        gaps.deletion[v] = gaps.insertion[v] = *(loose_lanes *)&scores[v * LANES] - s.open;

    const bool starts_odd = (--line - low) & 1;
    const int16_t *target = &band->target[TARGET_AT((line + low + starts_odd) / 2)];
    const int16_t *query = &band->query[QUERY_AT((line - low - starts_odd) / 2)];
    if (starts_odd && line-- >= 0)
        fill_line(scores -= stride, target--, query, &gaps, s, vectors, true);
    for (; line > 0; line -= 2) {
        fill_line(scores -= stride, target, query++, &gaps, s, vectors, false);
        fill_line(scores -= stride, target--, query, &gaps, s, vectors, true);
    }
    if (line == 0)
        fill_line(scores - stride, target, query, &gaps, s, vectors, false);
}

static inline void fill(ea_band *band)
{
    /* Not in the band, since training keeps thousands of walks and no step needs another's scores. */
    static __thread int16_t scores[EA_BAND_CELLS + 2 * EA_BAND_WIDEST] __attribute__((aligned(64)));
    const int vectors = lanes_a_line(band) / LANES;
    band->scores = scores;
    fill_last_lines(band);
    /* With a constant, the gaps' scores stay in registers. */
    if (vectors == 1)
        fill_lines(band, 1);
    else if (vectors == 2)
        fill_lines(band, 2);
    else if (vectors == 3)
        fill_lines(band, 3);
    else
        fill_lines(band, vectors);
}

static inline int start_score(const ea_band *band, int diagonal)
{
    return band->scores[cell_of(band, diagonal < 0 ? -diagonal : diagonal, diagonal)];
}

static inline bool bases_match(const ea_band *band, ea_point at)
{
    return !(band->target[TARGET_AT(at.target)] & band->query[QUERY_AT(at.query)]);
}

static inline ea_run best_move(const ea_band *band, ea_point at)
{
    const int line = (int)(at.target + at.query), diagonal = ea_diagonal(at);
    const int score = band->scores[cell_of(band, line, diagonal)];
    if (band->scores[cell_of(band, line + 2, diagonal)] + band->mismatch == score)
        return ea_run_of(EA_MISMATCH, 1);
    for (int gap = 1; diagonal + gap <= band->box.band.high && at.target + (uint32_t)gap <= band->box.size.target;
         gap++) {
        const int after = band->scores[cell_of(band, line + gap, diagonal + gap)];
        if (after - band->open == score)
            return ea_run_of(EA_DELETION, (uint32_t)gap);
        if (after < score) /* No cell inside a best gap scores less than its start. */
            break;
    }
    int gap = 1;
    while (band->scores[cell_of(band, line + gap, diagonal - gap)] - band->open != score)
        gap++;
    return ea_run_of(EA_INSERTION, (uint32_t)gap);
}

#endif
