/* Local alignment of a query to a reference in fixed memory: seeds, then the walker outwards from the best of them. */
#ifndef EA_MAP_H
#define EA_MAP_H

#include "ea_align.h"
#include "ea_placed.h"

/* An alignment must have the merit of this many matches. Chance gives under 25, even against a whole genome. */
#define EA_LEAST_MATCHES 30

/*
 * For each seed that is extended, the sink gets these words. ea_mappings.h turns them into ranked alignments.
 *
 *     runs leftwards, 0, runs rightwards, 0, an ea_extension
 */
typedef struct {
    uint32_t left_runs, right_runs; /* How many of them count. */
    uint32_t record, target_start, target_end;
    uint32_t query_start, query_end; /* On the query's forward strand. */
    uint32_t reverse;
    uint32_t bridged, decisions;
    uint32_t merit;   /* Of both sides, as in ea_peak, up to UINT32_MAX. It ranks alignments. */
    uint32_t support; /* Query bases that the seeds of its chain cover. */
} ea_extension;

#define EA_EXTENSION_WORDS (sizeof(ea_extension) / sizeof(uint32_t))

/* A match must score above 0, and `xdrop` be 1 to EA_MAX_XDROP. */
typedef struct {
    const ea_reference *reference;
    ea_source query;
    ea_sink sink;
    ea_scoring scoring;
    uint32_t xdrop;
    ea_policy policy;
    void *context;
} ea_map_job;

typedef struct {
    union {
        ea_walker walker;
        ea_chain_memory chaining;
    } use;
    ea_sequence query;
    ea_chains chains;
    ea_places places;
    int64_t spare_bases; /* That extensions may still walk before rivals are given up. */
} ea_mapper;

/* Returns EA_DONE or EA_ABANDONED. */
ea_status ea_map(ea_mapper *mapper, const ea_map_job *job);

#endif
