#include "ea_flanks.h"

#define EDIT_COST 3

/* Edit distance by Myers's bit vectors (J ACM 46:395, 1999), with a bit for each base of the target. */
uint32_t ea_flank_likeness(const ea_view *target, const ea_view *query)
{
    if (!target->length || !query->length)
        return 0;
    const ea_word rows = ea_view_word(target, 0), columns = ea_view_word(query, 0);
    uint32_t rises = ~0u, falls = 0; /* Down the current column. */
    int32_t likeness = 0, best = 0;
    for (uint32_t at = 0; at < ea_min(query->length, 32); at++) {
        const uint32_t free_steps = ea_word_matches(rows, ea_repeated_base(columns, at)) | falls;
        /* The cells that are level with the one diagonally before them. */
        const uint32_t level = (((free_steps & rises) + rises) ^ rises) | free_steps;
        const uint32_t rises_across = (falls | ~(level | rises)) << 1 | 1, falls_across = (level & rises) << 1;
        rises = falls_across | ~(level | rises_across);
        falls = level & rises_across;
        likeness += level >> at & 1 ? 1 : 1 - EDIT_COST;
        best = likeness > best ? likeness : best;
    }
    return (uint32_t)best;
}
