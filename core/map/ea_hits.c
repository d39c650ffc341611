#include "ea_hits.h"

static inline void look_up(ea_hits *hits, const ea_reference *reference, ea_word bases, uint32_t at,
                           uint32_t most_copies)
{
    uint32_t first;
    const uint32_t positions = reference->position_mask, copies = ea_seed_copies(reference, bases, &first);
    if (!copies)
        return;
    const uint32_t target = reference->entries[first] & positions;
    if (target == positions || copies > (hits->total < EA_MOST_HITS ? most_copies : EA_RARE_COPIES)
        || hits->count == EA_MOST_SEEDS) {
        hits->common_seeds++;
        return;
    }
    hits->total += copies;
    hits->heap[hits->count++] = (ea_hit){target, first, (uint16_t)at, (uint16_t)copies, (uint16_t)(copies - 1),
                                         ea_seed_points_back(bases, reference->seed_length)};
}

static inline void sink_into(ea_hits *hits, uint32_t at, ea_hit hit)
{
    ea_hit *heap = hits->heap;
    for (uint32_t child; (child = 2 * at + 1) < hits->count; at = child) {
        child += heap[child + (child + 1 < hits->count)].target < heap[child].target;
        if (hit.target <= heap[child].target)
            break;
        heap[at] = heap[child];
    }
    heap[at] = hit;
}

void ea_hits_open(ea_hits *hits, const ea_reference *reference, ea_sequence *query, uint32_t start, uint32_t end,
                  uint32_t most_copies)
{
    hits->count = hits->total = hits->common_seeds = 0;
    for (uint32_t at = start - start % 32; at < end; at += 32) {
        const ea_word *words = ea_words_around(query, at);
        const ea_window window = {words[0], words[1]};
        for (uint32_t starts = ea_seed_starts(window, reference->seed_length); starts; starts &= starts - 1) {
            uint32_t offset = ea_trailing_ones(~starts);
            ea_word seed = ea_word_shift(window.near, window.far, offset);
            if (at + offset - start < end - start && ea_seed_is_known(seed, reference->seed_length))
                look_up(hits, reference, seed, at + offset - start, most_copies);
        }
    }
    for (uint32_t at = hits->count / 2; at--;)
        sink_into(hits, at, hits->heap[at]);
}

ea_hit ea_hits_take(ea_hits *hits, const ea_reference *reference)
{
    const ea_hit taken = hits->heap[0];
    ea_hit next = taken;
    if (next.copies_left--)
        next.target = reference->entries[++next.entry] & reference->position_mask;
    else
        next = hits->heap[--hits->count];
    sink_into(hits, 0, next);
    return taken;
}
