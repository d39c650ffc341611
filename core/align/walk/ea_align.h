/* The walker: global alignment or extension in fixed memory, with a policy that picks a move at each mismatch. */
#ifndef EA_ALIGN_H
#define EA_ALIGN_H

#include "ea_walker.h"

/*
 * Given the model's packed input, returns a move from 0 to EA_DIAGONALS - 1: a row of the dot plot, or for an image
 * forward, insertion or deletion.
 */
typedef int (*ea_policy)(void *context, const uint32_t *observation);

/* The whole walk. The job's lengths and scoring must be within the limits of ea_types.h. */
ea_status ea_align(ea_walker *walker, const ea_job *job, ea_policy policy, void *context);

/* The same a step at a time: while the status is EA_DECIDE, look at the observation and make a move. */
ea_status ea_walk_start(ea_walker *walker, const ea_job *job);
ea_status ea_walk_move(ea_walker *walker, int move);

#endif
