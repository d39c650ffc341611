/* Letters in and CIGARs out, for sequences that are already in memory. */
#ifndef EA_TEXT_H
#define EA_TEXT_H

#include "ea_types.h"

/* Case is ignored and U is T. Any other letter matches nothing. */
typedef struct {
    const char *letters;
    uint32_t length;
    bool reverse; /* Read as its reverse complement. */
} ea_text;

/* Not terminated. Twice the two sequences' lengths is always enough `capacity`. */
typedef struct {
    char *text;
    size_t capacity, length;
    bool overflowed;
} ea_cigar;

#define EA_UPPER_CASE 0xDF

/* From bit 0, a base's known, low and high. Those last two are bits 1 and 2 of the ASCII for A, C, G, T and U. */
static inline uint8_t ea_letter_code(char letter, uint8_t flip)
{
    uint8_t c = (uint8_t)letter & EA_UPPER_CASE;
    uint8_t known = (uint8_t)((c == 'A') + (c == 'C') + (c == 'G') + ((uint8_t)(c - 'T') <= 'U' - 'T'));
    return (uint8_t)((((c & 6) ^ flip) | 1) & -known);
}

/* Where the first letter that is no IUPAC nucleotide code stands, or `length`. */
size_t ea_first_bad_letter(const char *letters, size_t length);

/* An ea_source's `read` for an ea_text, and an ea_sink's `write` for an ea_cigar. */
bool ea_text_read(void *text, uint32_t block, ea_word words[EA_BLOCK_WORDS]);
void ea_cigar_write(void *cigar, const ea_run *runs, size_t count);

#endif
