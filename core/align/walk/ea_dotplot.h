/*
 * What the network sees. Row EA_FORWARD + k holds the matches of the 32 bases after a deletion of k,
 * and row EA_FORWARD - k those after an insertion of k. A move is the number of a row.
 */
#ifndef EA_DOTPLOT_H
#define EA_DOTPLOT_H

#include "ea_model.h" /* For EA_DIAGONALS. */
#include "ea_sequence.h"

#define EA_MAX_GAP (EA_DIAGONALS / 2)
#define EA_FORWARD EA_MAX_GAP

/* Sets the rows from the bases alone, as if N were A. */
static inline void ea_dotplot_compare(ea_window target, ea_window query, uint32_t rows[EA_DIAGONALS])
{
    EA_UNROLLED
    for (uint32_t row = 0; row < EA_FORWARD; row++)
        rows[row] = ea_word_equals(ea_word_shift(query.near, query.far, EA_FORWARD - row), target.near);
    EA_UNROLLED
    for (uint32_t gap = 0; gap <= EA_MAX_GAP; gap++)
        rows[EA_FORWARD + gap] = ea_word_equals(ea_word_shift(target.near, target.far, gap), query.near);
}

static inline void ea_dotplot_hide_unknown(ea_window target, ea_window query, uint32_t rows[EA_DIAGONALS])
{
    for (uint32_t row = 0; row < EA_FORWARD; row++)
        rows[row] &= ea_funnel(query.near.known, query.far.known, EA_FORWARD - row) & target.near.known;
    for (uint32_t gap = 0; gap <= EA_MAX_GAP; gap++)
        rows[EA_FORWARD + gap] &= ea_funnel(target.near.known, target.far.known, gap) & query.near.known;
}

/* Returns whether there may be an N in view. */
static inline bool ea_dotplot(ea_sequences *both, ea_point at, uint32_t rows[EA_DIAGONALS])
{
    const ea_word *target = ea_words_around(&both->target, at.target), *query = ea_words_around(&both->query, at.query);
    ea_dotplot_compare(ea_window_in(target, at.target), ea_window_in(query, at.query), rows);
    if (!~(target[0].known & target[1].known & target[2].known & query[0].known & query[1].known & query[2].known))
        return false;
    ea_dotplot_hide_unknown(ea_window_in(target, at.target), ea_window_in(query, at.query), rows);
    return true;
}

#endif
