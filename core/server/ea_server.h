/* What the main loop offers to the code that serves a request. */
#ifndef EA_SERVER_H
#define EA_SERVER_H

#include "ea_frame.h"

/* Until the next request, `take` gets the host's other messages with this request's tag. It must not wait. */
void ea_server_open(void (*take)(const ea_message *message));

/* Sends a message with the open request's tag. */
void ea_server_say(uint8_t kind, const uint8_t *body, size_t size);

/* Deals with all that has arrived, and feeds the watchdog. */
void ea_server_listen(void);

/* Deals with one message, or sleeps a while. Returns false once a new request has ended this one. */
bool ea_server_wait(void);

/* Whether a new request has ended this one. Its server must then return without a word. */
bool ea_server_interrupted(void);

/* Spent working since reset. */
uint64_t ea_server_cycles(void);

#endif
