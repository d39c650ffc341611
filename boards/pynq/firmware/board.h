/* What the accelerator's driver needs from a board. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

/* serve.py points this at pynq's mapping of the registers. */
extern volatile uint32_t *accelerator;
#define ACCELERATOR_BASE accelerator

/* For an accelerator that has hung. Only loading the overlay again resets it, so this exits. */
__attribute__((noreturn)) void restart(void);

#endif
