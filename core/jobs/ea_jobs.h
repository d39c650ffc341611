/* The requests that align a pair or map a read. Firmware for a model that is not an aligner's leaves them out. */
#ifndef EA_JOBS_H
#define EA_JOBS_H

#include "ea_blocks.h"
#include "ea_frame.h"
#include "ea_held_reference.h"

/* Each returns false, with nothing received or sent, if the request is malformed. */
bool ea_serve_job(const ea_message *request);
bool ea_serve_map(const ea_message *request); /* Only in firmware that holds a reference. */

#endif
