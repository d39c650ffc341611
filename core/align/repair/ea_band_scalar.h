/*
 * The band's loops for a processor without vectors. A row is a base of the query. Only the newest score of each
 * diagonal is kept, and four bits a cell record the moves. If those do not all fit, the later rows are filled again
 * when the path reaches them.
 */
#ifndef EA_BAND_SCALAR_H
#define EA_BAND_SCALAR_H

#include <string.h>

#define UNKNOWN_CODE 4u
#define CELLS_A_WORD 8

/* Which gap is the best move from a cell, and whether the best gap that enters it ends there. */
enum { DELETE = 1, INSERT = 2, DELETION_ENDS = 4, INSERTION_ENDS = 8, TRACE_BITS = 4 };

static inline uint32_t code_of(ea_word word, uint32_t i)
{
    return word.known >> i & 1 ? (word.low >> i & 1) | (word.high >> i & 1) << 1 : UNKNOWN_CODE;
}

static inline void load_target(ea_band *band, uint32_t offset, ea_sequence *target, uint32_t at, uint32_t count)
{
    memset(band->pairings + offset, band->mismatch, count * sizeof *band->pairings);
    for (uint32_t done = 0; done < count; done += 32) {
        const ea_word word = ea_word_at(target, at + done);
        for (uint32_t i = 0, end = ea_min(32, count - done); i < end; i++)
            if (word.known >> i & 1)
                band->pairings[offset + done + i][code_of(word, i)] = (int8_t)band->match;
    }
}

static inline void load_query(ea_band *band, uint32_t offset, ea_sequence *query, uint32_t at, uint32_t count)
{
    for (uint32_t done = 0; done < count; done += 32) {
        const ea_word word = ea_word_at(query, at + done);
        for (uint32_t i = 0, end = ea_min(32, count - done); i < end; i++)
            band->query[offset + done + i] = (uint8_t)code_of(word, i);
    }
}

/* A diagonal's `insertion` is the best score of entering the diagonal below it inside a gap. */
static inline int front_of(const ea_band *band, int diagonal) { return diagonal - band->box.band.low; }

static inline int words_a_row(const ea_band *band)
{
    const uint32_t cells = ea_min((uint32_t)front_of(band, band->box.band.high) + 1, band->box.size.target);
    return ((int)cells + CELLS_A_WORD - 1) / CELLS_A_WORD;
}

/* The target base at which a row's filling starts. */
static inline int last_column(const ea_band *band, int row)
{
    const int column = row + band->box.band.high, end = (int)band->box.size.target;
    return column < end ? column : end - 1;
}

/* What a cell hands to the one before it. */
typedef struct {
    int deletion;
    uint32_t trace;
} carry;

static inline carry cross(carry c, struct ea_front *front, int pairing, int open, int shift)
{
    int score = front->best + pairing, inserted = front->insertion;
    if (c.deletion > score)
        score = c.deletion, c.trace |= (uint32_t)DELETE << shift;
    if (inserted > score)
        score = inserted, c.trace |= (uint32_t)INSERT << shift;
    front->best = (int16_t)score;
    score -= open;
    if (score >= inserted)
        inserted = score, c.trace |= (uint32_t)INSERTION_ENDS << shift;
    if (score >= c.deletion)
        c.deletion = score, c.trace |= (uint32_t)DELETION_ENDS << shift;
    front[1].insertion = (int16_t)inserted;
    return c;
}

/* Apart, so that it has all the registers. The first two point to the row's last cell. */
static __attribute__((noinline)) void fill_row(struct ea_front *front, const int8_t *pairing, uint32_t *trace,
                                               int cells, int deletion, int open)
{
    const int stride = UNKNOWN_CODE + 1;
    carry c = {deletion, 0};
    int done = 0;
    for (; done + CELLS_A_WORD <= cells; done += CELLS_A_WORD) {
        EA_UNROLLED
        for (int i = 0; i < CELLS_A_WORD; i++)
            c = cross(c, front - done - i, pairing[-(done + i) * stride], open, TRACE_BITS * i);
        *trace++ = c.trace, c.trace = 0;
    }
    if (done == cells)
        return;
    for (int shift = 0; done < cells; done++, shift += TRACE_BITS)
        c = cross(c, front - done, pairing[-done * stride], open, shift);
    *trace = c.trace;
}

static void fill_back_to(ea_band *band, int first_row)
{
    const ea_box *box = &band->box;
    const int corner = ea_diagonal(box->size), words = words_a_row(band), open = band->open;
    band->first_traced = first_row, band->end_traced = first_row + EA_BAND_TRACE_WORDS / words;
    band->front[0].insertion = UNREACHABLE;
    for (int diagonal = box->band.low; diagonal <= box->band.high; diagonal++) {
        const int score = diagonal < corner ? border_score(band, (uint32_t)(corner - diagonal), EA_FREE_LAST_DELETION)
                                            : border_score(band, (uint32_t)(diagonal - corner), EA_FREE_LAST_INSERTION);
        band->front[front_of(band, diagonal)].best = (int16_t)score;
        band->front[front_of(band, diagonal) + 1].insertion = (int16_t)(score - open);
    }
    for (int row = (int)box->size.query - 1; row >= first_row; row--) {
        const int last = last_column(band, row), first = row + box->band.low > 0 ? row + box->band.low : 0;
        struct ea_front *front = &band->front[front_of(band, last - row)];
        const int deletion = last - row < box->band.high ? front[1].best - open : UNREACHABLE;
        fill_row(front, (const int8_t *)band->pairings + last * (int)sizeof *band->pairings + band->query[row],
                 &band->trace[row < band->end_traced ? (row - first_row) * words : 0], last - first + 1, deletion,
                 open);
    }
}

static inline void fill(ea_band *band) { fill_back_to(band, 0); }

static inline int start_score(const ea_band *band, int diagonal) { return band->front[front_of(band, diagonal)].best; }

static inline bool bases_match(const ea_band *band, ea_point at)
{
    return band->pairings[at.target][band->query[at.query]] == band->match;
}

static inline uint32_t trace_of(ea_band *band, ea_point at)
{
    if (!ea_shorter(ea_span(at, band->box.size)))
        return DELETION_ENDS | INSERTION_ENDS;
    const int row = (int)at.query, cell = last_column(band, row) - (int)at.target;
    if (row >= band->end_traced)
        fill_back_to(band, row);
    return band->trace[(row - band->first_traced) * words_a_row(band) + cell / CELLS_A_WORD]
        >> cell % CELLS_A_WORD * TRACE_BITS;
}

static inline ea_run best_move(ea_band *band, ea_point at)
{
    const uint32_t trace = trace_of(band, at), inserts = trace & INSERT;
    if (!(trace & (DELETE | INSERT)))
        return ea_run_of(EA_MISMATCH, 1);
    ea_run gap = ea_run_of(inserts ? EA_INSERTION : EA_DELETION, 1);
    while (!(trace_of(band, ea_point_after(at, gap)) & (inserts ? INSERTION_ENDS : DELETION_ENDS)))
        gap += 1 << 2;
    return gap;
}

#endif
