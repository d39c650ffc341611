/* The second look: before runs are written, whatever could be better among them is solved again exactly. */
#ifndef EA_REVIEW_H
#define EA_REVIEW_H

#include "ea_stretch.h"

/* Past either of these, review the path. A review leaves well under both. */
#define EA_RUNS_TO_REVIEW 768u
#define EA_BASES_TO_REVIEW 16384u

typedef struct {
    ea_runs scratch;
    uint16_t debts[EA_MOST_RUNS];
} ea_review_memory;

/* Reviews and writes the held runs. Unless the path has `ended`, the newest stay, as later ones may put them in doubt.
 */
void ea_review(ea_path *path, ea_sequences *both, ea_band *band, ea_review_memory *memory, bool ended);

#endif
