/*
 * What a model of the image family sees: the next EA_IMAGE_WINDOW bases of the query and of the target, side by side,
 * as squares of EA_IMAGE_PIXELS. A, G, C and T are cyan, magenta, yellow and black; all else is white. Every channel
 * is then 0 or 1, so the picture is packed as bits: rows of pixels of red, green and blue.
 */
#ifndef EA_IMAGE_H
#define EA_IMAGE_H

#include "ea_model.h"
#include "ea_sequence.h"

#define EA_IMAGE_ROWS (EA_IMAGE_WINDOW + 2 * EA_IMAGE_BORDER)
#define EA_IMAGE_COLUMNS (2 + 2 * EA_IMAGE_BORDER)
#define EA_IMAGE_WORDS ((EA_IMAGE_ROWS * EA_IMAGE_COLUMNS * EA_IMAGE_PIXELS * EA_IMAGE_PIXELS * 3 + 31) / 32)

#define EA_WHITE 7u

/* Red is bit 0. */
static inline uint32_t ea_colour(ea_sequence *sequence, uint32_t start, uint32_t offset)
{
    static const uint8_t OF_BASE[4] = {6, 3, 0, 5}; /* A, C, T, G */
    if (offset >= EA_IMAGE_WINDOW || offset >= sequence->source.length - start)
        return EA_WHITE;
    const uint32_t at = start + offset, bit = at % 32;
    const ea_word *word = ea_words_around(sequence, at);
    return word->known >> bit & 1 ? OF_BASE[(word->high >> bit & 1) << 1 | (word->low >> bit & 1)] : EA_WHITE;
}

static inline void ea_image(ea_sequences *both, ea_point at, uint32_t words[EA_IMAGE_WORDS])
{
    const uint32_t side_bits = 3 * EA_IMAGE_PIXELS, each_pixel = ((1u << side_bits) - 1) / 7;
    uint64_t waiting = 0;
    uint32_t waiting_bits = 0;
    for (uint32_t row = 0; row < EA_IMAGE_ROWS; row++) {
        uint32_t colours[4] = {EA_WHITE, EA_WHITE, EA_WHITE, EA_WHITE};
        colours[EA_IMAGE_BORDER] = ea_colour(&both->query, at.query, row - EA_IMAGE_BORDER);
        colours[EA_IMAGE_BORDER + 1] = ea_colour(&both->target, at.target, row - EA_IMAGE_BORDER);
        for (uint32_t square = 0; square < EA_IMAGE_PIXELS * EA_IMAGE_COLUMNS; square++) {
            waiting |= (uint64_t)(colours[square % EA_IMAGE_COLUMNS] * each_pixel) << waiting_bits;
            if ((waiting_bits += side_bits) >= 32)
                *words++ = (uint32_t)waiting, waiting >>= 32, waiting_bits -= 32;
        }
    }
    if (waiting_bits)
        *words = (uint32_t)waiting;
}

#endif
