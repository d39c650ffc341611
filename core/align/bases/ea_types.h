/* The values that go into and come out of an alignment. */
#ifndef EA_TYPES_H
#define EA_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A run's length must fit in 30 bits. */
#define EA_MAX_LENGTH 1000000000u

/* The bridge scores in 16 bits. */
#define EA_MAX_BASE_SCORE 40
#define EA_MAX_GAP_OPEN 200

/* A gap of k bases costs gap_open + k * gap_extend. All four are magnitudes. */
typedef struct {
    uint8_t match, mismatch, gap_open, gap_extend;
} ea_scoring;

static inline bool ea_scoring_is_valid(ea_scoring scoring)
{
    return scoring.match <= EA_MAX_BASE_SCORE && scoring.gap_open <= EA_MAX_GAP_OPEN
        && scoring.mismatch >= 1 && scoring.mismatch <= EA_MAX_BASE_SCORE
        && scoring.gap_extend >= 1 && scoring.gap_extend <= EA_MAX_BASE_SCORE;
}

/* CIGAR's =, X, I (bases only in the query) and D (bases only in the target). */
typedef enum { EA_MATCH, EA_MISMATCH, EA_INSERTION, EA_DELETION } ea_operation;

/* length << 2 | operation */
typedef uint32_t ea_run;

static inline ea_run ea_run_of(ea_operation operation, uint32_t length) { return length << 2 | operation; }
static inline uint32_t ea_length(ea_run run) { return run >> 2; }
static inline bool ea_is_gap(ea_run run) { return run & 2; }

/* Receives the alignment in order, a few runs at a time. No run is empty, and neighbours differ in operation. */
typedef struct {
    void (*write)(void *context, const ea_run *runs, size_t count);
    void *context;
} ea_sink;

/* Is told, in order, of each span of the query that dynamic programming placed. `solved` may be NULL. */
typedef struct {
    void (*solved)(void *context, uint32_t start, uint32_t end);
    void *context;
} ea_watcher;

/* 32 bases, the first in bit 0. (high, low) is A 00, C 01, T 10, G 11. N and bases past the end are 0 in all three. */
typedef struct {
    uint32_t low, high, known;
} ea_word;

#define EA_BLOCK_WORDS 32u
#define EA_BLOCK_BASES (32u * EA_BLOCK_WORDS)

/*
 * A sequence that is read a block at a time, mostly forwards, and some blocks more than once.
 * `read` fills the words of the block that hold a base; it may leave the rest. Returning false abandons the walk.
 */
typedef struct {
    bool (*read)(void *context, uint32_t block, ea_word words[EA_BLOCK_WORDS]);
    void *context;
    uint32_t length;
} ea_source;

/*
 * Without skipping, the policy is asked at every base. Without the bridge, there is no second look or strand test
 * either. Without the network, the bridge's band aligns the whole pair: a classical aligner, to compare with. Without
 * charged ends, the first run and the last are chosen as if a gap there cost nothing. The totals still count it.
 */
enum { EA_NO_STRAND_TEST = 1, EA_NO_SKIP = 2, EA_NO_BRIDGE = 4, EA_NO_NETWORK = 8, EA_NO_CHARGED_ENDS = 16 };

typedef struct {
    ea_source target, query;
    ea_sink sink;
    ea_scoring scoring;
    uint8_t without;        /* The steps that are off. */
    struct ea_xdrop *xdrop; /* NULL, or the sink's context: the walk then ends where its score drops. */
    ea_watcher watcher;
} ea_job;

typedef enum {
    EA_DONE,
    EA_DECIDE,       /* The walk waits for a move. */
    EA_OTHER_STRAND, /* Drop the runs so far and start again with the query's reverse complement. */
    EA_ABANDONED     /* A source failed. */
} ea_status;

#define EA_UNBEATABLE INT64_MAX

typedef struct {
    int64_t score;
    uint32_t matches;
    uint32_t edits;     /* Bases in X, I and D runs. */
    uint32_t bridged;   /* Query bases placed by dynamic programming: a bridge or the second look. */
    uint32_t decisions; /* Moves asked for, those that were undone included. */
    int64_t score_to_beat; /* Unless EA_UNBEATABLE, try the other strand, and take it if it scores above this. */
} ea_totals;

#endif
