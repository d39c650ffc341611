/* How the parts of the STM32F746G-DISCO port fit together. */
#ifndef BOARD_H
#define BOARD_H

#include "stm32f746.h"

#define CORE_HZ 216000000u
#define APB2_HZ (CORE_HZ / 2u)

void watchdog_start(void);
void clock_start(void);
void cycle_counter_start(void);
void uart_start(void);

/* Call with interrupts masked. Returns when one is pending, and within half a second. */
void sleep_until_interrupt(void);

void on_reset(void);
void on_alarm(void);
void on_received(void);
void on_sent(void);

/* A peripheral answers only two bus cycles after its clock is enabled; reading back takes that long. */
static inline void enable_clocks(volatile uint32_t *enable_register, uint32_t bits)
{
    *enable_register |= bits;
    (void)*enable_register;
}

#endif
