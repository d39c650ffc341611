/* Letters, packed bases and a reference's seeds, by the core's own code. */
#include "glue.h"

size_t first_bad_letter(const char *letters, size_t length) { return ea_first_bad_letter(letters, length); }

size_t pack_blocks(const char *letters, uint32_t length, bool reverse, uint32_t first, uint32_t count, void *words)
{
    ea_text text = {letters, length, reverse};
    size_t bases = 0;
    for (uint32_t block = first; block - first < count && (size_t)block * EA_BLOCK_BASES < length; block++) {
        ea_text_read(&text, block, (ea_word *)words + bases / 32);
        bases += ea_min(length - block * EA_BLOCK_BASES, EA_BLOCK_BASES);
    }
    return (bases + 31) / 32 * sizeof(ea_word);
}

size_t print_runs(const uint32_t *runs, size_t count, char *text, size_t capacity)
{
    ea_cigar cigar = {text, capacity, 0, false};
    ea_cigar_write(&cigar, runs, count);
    return cigar.length;
}

/* A seed that repeats itself within four bases would hit any stretch of that repeat. */
static bool is_simple(ea_word seed, uint32_t length)
{
    uint32_t simple = 0;
    for (uint32_t period = 3; period <= 4; period++)
        simple |= !(((seed.low ^ seed.low >> period) | (seed.high ^ seed.high >> period)) << (32 - length + period));
    return simple;
}

size_t list_seeds(const void *bases, uint32_t first, uint32_t end, uint32_t length, void *out)
{
    const ea_word *words = bases;
    uint64_t *seeds = out;
    size_t count = 0;
    for (uint32_t at = first; at < end; at++) {
        const ea_window window = {words[at], words[at + 1]};
        for (uint32_t starts = ea_seed_starts(window, length); starts; starts &= starts - 1) {
            uint32_t position = 32 * at + ea_trailing_ones(~starts);
            ea_word seed = ea_reference_word(words, position);
            seeds[count] = (uint64_t)ea_seed_hash(seed, length) << 32 | position;
            count += ea_seed_is_known(seed, length) && !is_simple(seed, length);
        }
    }
    return count;
}

void *open_reference(const void *words, const void *starts, const void *buckets, const void *entries, uint32_t records,
                     uint32_t seed_length, uint32_t bucket_bits, uint32_t position_mask)
{
    ea_reference *reference = malloc(sizeof *reference);
    if (reference)
        *reference = (ea_reference){words, starts, buckets, entries, records, seed_length, bucket_bits, position_mask};
    return reference;
}

void close_reference(void *reference) { free(reference); }
