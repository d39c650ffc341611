/* Edit distance by Myers's bit vectors (J ACM 46:395, 1999), between a word of up to 32 bases and a text. */
#ifndef EA_EDITS_H
#define EA_EDITS_H

#include "ea_sequence.h"

/* A column of the table, with a bit for each base of the word. */
typedef struct {
    ea_word word;
    uint32_t last;         /* The word's last base. */
    uint32_t rises, falls; /* The cells that are one above or below the cell before. */
    uint32_t level;        /* Those that equal the cell diagonally before. */
    uint32_t edits;        /* Of the whole word. */
} ea_column;

static inline ea_column ea_first_column(ea_word word, uint32_t length)
{
    return (ea_column){word, length - 1, ~0u, 0, 0, length};
}

/* Takes in base `i` of `text`. Unless `anchored`, the word may start at any base. */
static inline ea_column ea_next_column(ea_column c, ea_word text, uint32_t i, uint32_t anchored)
{
    const uint32_t equal = ea_word_matches(c.word, ea_repeated_base(text, i)) | c.falls;
    c.level = (((equal & c.rises) + c.rises) ^ c.rises) | equal;
    uint32_t gains = c.falls | ~(c.level | c.rises), losses = c.rises & c.level;
    c.edits += (gains >> c.last & 1) - (losses >> c.last & 1);
    gains = gains << 1 | anchored;
    c.rises = losses << 1 | ~(c.level | gains);
    c.falls = gains & c.level;
    return c;
}

#endif
