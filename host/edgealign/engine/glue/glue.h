/* What the host's C beside the core shares. Only what Python calls is exported, so all else can be inlined. */
#ifndef GLUE_H
#define GLUE_H

#include <stdlib.h>
#include <string.h>

#include "ea_mappings.h"
#include "ea_pair.h"

#pragma GCC visibility push(default)
#include "declarations.h"
#pragma GCC visibility pop

static inline ea_scoring scoring_of(const settings *chosen)
{
    return (ea_scoring){chosen->match, chosen->mismatch, chosen->gap_open, chosen->gap_extend};
}

#endif
