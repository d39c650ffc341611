#include "ea_sequence.h"

#include <string.h>

#define NO_BLOCK UINT32_MAX

void ea_sequence_open(ea_sequence *sequence, ea_source source)
{
    sequence->source = source;
    sequence->failed = false;
    sequence->ready = NO_BLOCK;
    for (uint32_t slot = 0; slot < EA_RING_BLOCKS; slot++)
        sequence->held[slot] = NO_BLOCK;
}

static void hold(ea_sequence *sequence, uint32_t block)
{
    const ea_source *source = &sequence->source;
    uint32_t slot = block % EA_RING_BLOCKS, start = block * EA_BLOCK_BASES;
    ea_word *words = &sequence->ring[slot * EA_BLOCK_WORDS];
    if (sequence->held[slot] == block)
        return;
    sequence->held[slot] = block;

    uint32_t filled = start < source->length ? ea_min((source->length - start + 31) / 32, EA_BLOCK_WORDS) : 0;
    if (filled && (sequence->failed || !source->read(source->context, block, words))) {
        sequence->failed = true;
        memset(words, 0, filled * sizeof *words);
    }
    memset(words + filled, 0, ea_min(EA_BLOCK_WORDS - filled, 1 + EA_WORDS_AHEAD) * sizeof *words);
    if (slot == 0)
        memcpy(&sequence->ring[EA_RING_WORDS], words, EA_WORDS_AHEAD * sizeof *words);
}

void ea_sequence_prepare(ea_sequence *sequence, uint32_t block)
{
    hold(sequence, block);
    hold(sequence, block + 1);
    sequence->ready = block;
}

ea_point ea_before_matches(ea_sequences *both, ea_point from, ea_point to)
{
    for (;;) {
        uint32_t count = ea_min(ea_shorter(ea_span(from, to)), 32);
        if (!count)
            return to;
        ea_point start = {to.target - count, to.query - count};
        uint32_t differences = ~ea_matches_at(both, start) & ~0u >> (32 - count);
        if (differences)
            return ea_point_add(start, ea_log2(differences) + 1, ea_log2(differences) + 1);
        to = start;
    }
}

uint32_t ea_count_unknown(ea_sequences *both, ea_point at, uint32_t most)
{
    uint32_t run = 0, more;
    do {
        const uint32_t known = ea_word_at(&both->target, at.target + run).known;
        more = ea_trailing_ones(~(known & ea_word_at(&both->query, at.query + run).known));
        run += more;
    } while (more == 32 && run < most);
    return ea_min(run, most);
}
