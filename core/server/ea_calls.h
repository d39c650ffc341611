/* The request that runs the model once, on an input and with outputs of any size. */
#ifndef EA_CALLS_H
#define EA_CALLS_H

#include "ea_frame.h"

/* Returns false, with nothing received or sent, if the request is malformed. */
bool ea_serve_call(const ea_message *request);

#endif
