#include "ea_blocks.h"

#include "ea_frame.h"

#define SLOTS (2u * EA_BLOCK_SLOTS)
#define NEXT_BLOCK 2u /* The step between the ids of one sequence. */
#define PACKED_WORD_BYTES 8u

static ea_block_slot *slot_of(ea_blocks *blocks, uint32_t id)
{
    return &blocks->slots[id % SLOTS];
}

/* 0 for a block past the end. */
static uint32_t bases_in(const ea_blocks *blocks, uint32_t id)
{
    uint32_t length = blocks->lengths[id & 1u], block = id >> 1;
    if (block < length / EA_BLOCK_BASES)
        return EA_BLOCK_BASES;
    return block == length / EA_BLOCK_BASES ? length % EA_BLOCK_BASES : 0;
}

static bool is_missing(ea_blocks *blocks, uint32_t id)
{
    const ea_block_slot *slot = slot_of(blocks, id);
    return (slot->state == EA_SLOT_EMPTY || slot->id != id) && bases_in(blocks, id) != 0;
}

/* An awaited slot is never given away: its block is on the wire and still counts against the port's buffer. */
static bool claim(ea_blocks *blocks, uint32_t id)
{
    ea_block_slot *slot = slot_of(blocks, id);
    if (!is_missing(blocks, id) || slot->state == EA_SLOT_AWAITED || blocks->awaited == EA_MAX_AWAITED)
        return false;
    slot->state = EA_SLOT_AWAITED;
    slot->id = id;
    blocks->awaited++;
    return true;
}

void ea_blocks_start(ea_blocks *blocks, uint32_t target_length, uint32_t query_length)
{
    blocks->lengths[EA_SIDE_TARGET] = target_length;
    blocks->lengths[EA_SIDE_QUERY] = query_length;
    blocks->awaited = 0;
    for (size_t at = 0; at < SLOTS; at++)
        blocks->slots[at].state = EA_SLOT_EMPTY;
    for (uint32_t id = 0; id < EA_LEAD_BLOCKS * NEXT_BLOCK; id++)
        claim(blocks, id);
}

const ea_word *ea_blocks_find(ea_blocks *blocks, uint32_t id)
{
    const ea_block_slot *slot = slot_of(blocks, id);
    return slot->state == EA_SLOT_FULL && slot->id == id ? slot->words : NULL;
}

size_t ea_blocks_plan(ea_blocks *blocks, uint32_t id, uint32_t ids[EA_MAX_AWAITED])
{
    size_t count = 0;
    bool running_short = false;

    /* Letting half the lead drain before asking gives fewer, fuller requests. */
    for (uint32_t ahead = 0; ahead <= EA_LEAD_BLOCKS / 2u; ahead++)
        running_short |= is_missing(blocks, id + ahead * NEXT_BLOCK);
    for (uint32_t ahead = 0; running_short && ahead <= EA_LEAD_BLOCKS; ahead++)
        if (claim(blocks, id + ahead * NEXT_BLOCK))
            ids[count++] = id + ahead * NEXT_BLOCK;
    return count;
}

size_t ea_blocks_awaited(const ea_blocks *blocks, uint32_t ids[EA_MAX_AWAITED])
{
    size_t count = 0;
    for (size_t at = 0; at < SLOTS; at++)
        if (blocks->slots[at].state == EA_SLOT_AWAITED)
            ids[count++] = blocks->slots[at].id;
    return count;
}

/* An N travels as an A. `flags` has one bit for each of those, set for an N. Returns whether `size` was right. */
static bool mark_unknown(ea_word *words, size_t word_count, const uint8_t *flags, size_t size)
{
    size_t used = 0;
    for (ea_word *word = words; word < words + word_count; word++) {
        for (uint32_t left = word->known & ~(word->low | word->high); left != 0; left &= left - 1u, used++) {
            if (used / 8u == size)
                return false;
            if ((flags[used / 8u] >> used % 8u) & 1u)
                word->known ^= left & (0u - left);
        }
    }
    return (used + 7u) / 8u == size;
}

static bool unpack(ea_word *words, uint32_t bases, const uint8_t *packed, size_t size)
{
    size_t word_count = (bases + 31u) / 32u, plane_bytes = word_count * PACKED_WORD_BYTES;
    uint32_t last_mask = UINT32_MAX >> (0u - bases) % 32u;
    ea_word *last = &words[word_count - 1u];

    if (size == 0) { /* Nothing but N. */
        for (ea_word *word = words; word <= last; word++)
            word->low = word->high = word->known = 0;
        return true;
    }
    if (size < plane_bytes)
        return false;
    for (ea_word *word = words; word <= last; word++, packed += PACKED_WORD_BYTES) {
        word->low = ea_get32(packed);
        word->high = ea_get32(packed + 4);
        word->known = UINT32_MAX;
    }
    last->low &= last_mask;
    last->high &= last_mask;
    last->known = last_mask;
    return size == plane_bytes || mark_unknown(words, word_count, packed, size - plane_bytes);
}

void ea_blocks_store(ea_blocks *blocks, uint32_t id, const uint8_t *packed, size_t size)
{
    ea_block_slot *slot = slot_of(blocks, id);
    if (slot->state == EA_SLOT_AWAITED && slot->id == id && unpack(slot->words, bases_in(blocks, id), packed, size)) {
        slot->state = EA_SLOT_FULL;
        blocks->awaited--;
    }
}
