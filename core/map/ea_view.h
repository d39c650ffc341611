/* The bases on one side of a place, read away from it, so that the walker can extend a seed both ways. */
#ifndef EA_VIEW_H
#define EA_VIEW_H

#include "ea_sequence.h"

typedef struct {
    const ea_word *words;  /* A reference's bases, or NULL... */
    ea_sequence *sequence; /* ...for these. */
    uint32_t origin, length;
    bool backwards; /* It is then the reverse complement of the bases before `origin`. */
} ea_view;

/* The 32 bases from `at`, which is below the length. */
ea_word ea_view_word(const ea_view *view, uint32_t at);

ea_source ea_view_source(ea_view *view);

#endif
