/* Tells a real hit from one by chance, for far less than an extension costs. */
#ifndef EA_FLANKS_H
#define EA_FLANKS_H

#include "ea_view.h"

/*
 * How alike the first bases of two views are: up to 32 of the query's, less three for each edit that they need, at the
 * length where that is highest. Unrelated bases give about 3, and those with 10% errors about 23.
 */
uint32_t ea_flank_likeness(const ea_view *target, const ea_view *query);

#endif
