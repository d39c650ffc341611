/*
 * The blocks of a job's two sequences that the board holds or has asked for. Block b lives in slot b % EA_BLOCK_SLOTS
 * of its sequence, so each sequence keeps a window that follows the reader. A block's id is its number << 1 | its side.
 */
#ifndef EA_BLOCKS_H
#define EA_BLOCKS_H

#include "ea_types.h"

#define EA_BLOCK_SLOTS 32u

/* How many blocks of each sequence the host sends with the job, and how far ahead the board asks. */
#define EA_LEAD_BLOCKS 8u

/* The most blocks that are asked for and have not arrived. All must fit in the port's buffer. */
#define EA_MAX_AWAITED (2u * EA_LEAD_BLOCKS)

/* Two bits a base, and at most one more where the block holds an N. */
#define EA_MAX_PACKED_BYTES (3u * EA_BLOCK_BASES / 8u)

enum { EA_SIDE_TARGET, EA_SIDE_QUERY };

typedef struct {
    enum { EA_SLOT_EMPTY, EA_SLOT_AWAITED, EA_SLOT_FULL } state;
    uint32_t id;
    ea_word words[EA_BLOCK_WORDS];
} ea_block_slot;

typedef struct {
    ea_block_slot slots[2u * EA_BLOCK_SLOTS];
    uint32_t lengths[2];
    size_t awaited;
} ea_blocks;

/* Forgets the last job's blocks, and awaits those that come with this one. */
void ea_blocks_start(ea_blocks *blocks, uint32_t target_length, uint32_t query_length);

/* The block's words, or NULL if it is not here. */
const ea_word *ea_blocks_find(ea_blocks *blocks, uint32_t id);

/* Chooses what to ask for now that `id` is being read, and awaits it. Returns how many ids it wrote. */
size_t ea_blocks_plan(ea_blocks *blocks, uint32_t id, uint32_t ids[EA_MAX_AWAITED]);

/* Lists all that is awaited, and returns how many. */
size_t ea_blocks_awaited(const ea_blocks *blocks, uint32_t ids[EA_MAX_AWAITED]);

/* Takes a block in its wire form. One that is not awaited, or has the wrong size, is ignored. */
void ea_blocks_store(ea_blocks *blocks, uint32_t id, const uint8_t *packed, size_t size);

#endif
