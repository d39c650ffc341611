/* The loops over letters are branch-free so that compilers vectorise them. They use +, as GCC turns | into a branch. */
#include "ea_text.h"

#include <string.h>

#include "ea_bits.h"

#define COMPLEMENT 4
#define LONGEST_RUN_TEXT 11u

static inline uint8_t within(uint8_t letter, char first, char last) { return (uint8_t)(letter - first) <= last - first; }

static inline uint8_t is_nucleotide(char letter)
{
    uint8_t c = (uint8_t)letter & EA_UPPER_CASE;
    return within(c, 'A', 'D') + within(c, 'G', 'H') + (c == 'K') + within(c, 'M', 'N') + within(c, 'R', 'W') + (c == 'Y');
}

size_t ea_first_bad_letter(const char *letters, size_t length)
{
    uint8_t any_bad = 0;
    for (size_t i = 0; i < length; i++)
        any_bad |= is_nucleotide(letters[i]) ^ 1;
    size_t at = any_bad ? 0 : length;
    while (at < length && is_nucleotide(letters[at]))
        at++;
    return at;
}

/* One bit from each of eight little-endian bytes. */
static inline uint32_t gather(uint64_t codes, uint32_t bit)
{
    return (uint32_t)((codes >> bit & 0x0101010101010101u) * 0x0102040810204080u >> 56);
}

bool ea_text_read(void *context, uint32_t block, ea_word words[EA_BLOCK_WORDS])
{
    const ea_text *text = context;
    size_t start = block * EA_BLOCK_BASES, count = ea_min(text->length - (uint32_t)start, EA_BLOCK_BASES);
    uint8_t codes[EA_BLOCK_BASES + 32];
    if (text->reverse) {
        const char *last = text->letters + (text->length - start - 1);
        for (size_t i = 0; i < count; i++)
            codes[i] = ea_letter_code(*(last - i), COMPLEMENT);
    } else {
        for (size_t i = 0; i < count; i++)
            codes[i] = ea_letter_code(text->letters[start + i], 0);
    }
    memset(codes + count, 0, 32);

    for (size_t at = 0; at < count; at += 32) {
        ea_word word = {0, 0, 0};
        for (uint32_t i = 0; i < 32; i += 8) {
            uint64_t eight;
            memcpy(&eight, codes + at + i, sizeof eight);
            word.known |= gather(eight, 0) << i;
            word.low |= gather(eight, 1) << i;
            word.high |= gather(eight, 2) << i;
        }
        words[at / 32] = word;
    }
    return true;
}

static inline char *print_run(char *out, ea_run run)
{
    uint32_t length = run >> 2;
    if (length < 100) {
        *out = (char)('0' + length / 10);
        out += length >= 10;
        *out++ = (char)('0' + length % 10);
    } else {
        for (uint32_t rest = length; rest; rest /= 10)
            out++;
        for (char *digit = out; length; length /= 10)
            *--digit = (char)('0' + length % 10);
    }
    *out = "=XID"[run & 3];
    return out + 1;
}

void ea_cigar_write(void *context, const ea_run *runs, size_t count)
{
    ea_cigar *cigar = context;
    char *out = cigar->text + cigar->length, *const end = cigar->text + cigar->capacity, spare[LONGEST_RUN_TEXT];
    for (size_t i = 0; i < count && !cigar->overflowed; i++) {
        if ((size_t)(end - out) >= LONGEST_RUN_TEXT) {
            out = print_run(out, runs[i]);
        } else {
            ptrdiff_t size = print_run(spare, runs[i]) - spare;
            cigar->overflowed = size > end - out;
            if (!cigar->overflowed)
                out = (char *)memcpy(out, spare, (size_t)size) + size;
        }
    }
    cigar->length = (size_t)(out - cigar->text);
}
