/* The second look at long gaps, whose better places can lie far from where the walk put them. */
#ifndef EA_LONG_GAPS_H
#define EA_LONG_GAPS_H

#include "ea_stretch.h"

/* Looks at each once. Those among the last `spared` held runs are left for a later call. */
void ea_check_long_gaps(const ea_workbench *bench, uint32_t spared);

#endif
