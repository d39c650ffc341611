#include "ea_flanks.h"

#include "ea_edits.h"

#define EDIT_COST 3

uint32_t ea_flank_likeness(const ea_view *target, const ea_view *query)
{
    if (!target->length || !query->length)
        return 0;
    const ea_word text = ea_view_word(query, 0);
    ea_column column = ea_first_column(ea_view_word(target, 0), 32);
    int32_t likeness = 0, best = 0;
    for (uint32_t at = 0; at < ea_min(query->length, 32); at++) {
        column = ea_next_column(column, text, at, 1);
        likeness += column.level >> at & 1 ? 1 : 1 - EDIT_COST;
        best = likeness > best ? likeness : best;
    }
    return (uint32_t)best;
}
