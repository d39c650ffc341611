/* Moves gaps as far left as they go at no cost, so that alignments agree on where an indel is. */
#ifndef EA_LEFT_ALIGN_H
#define EA_LEFT_ALIGN_H

#include "ea_path.h"

/* Leaves the last `spared` held runs alone. A gap that ends the alignment stays there. */
void ea_left_align(ea_path *path, ea_sequences *both, uint32_t spared);

#endif
