/* The watchdog, the cycle counter, and sleep. */
#include "board.h"
#include "ea_port.h"

/* Half a second of SysTick's reference clock, which is an eighth of the core's. */
#define ALARM_TICKS (CORE_HZ / 8u / 2u)

static uint32_t cycles_asleep;

/* 4096 * 64 ticks of a 17 to 47 kHz clock: 8 s, and never under 5.5 s. */
void watchdog_start(void)
{
    IWDG_KR = IWDG_KR_START;
    IWDG_KR = IWDG_KR_UNLOCK;
    IWDG_PR = IWDG_PR_DIV64;
    IWDG_RLR = 4095u;
    while (IWDG_SR != 0) {
    }
    ea_port_feed_watchdog();
}

void ea_port_feed_watchdog(void)
{
    IWDG_KR = IWDG_KR_RELOAD;
}

/* The Cortex-M7 ignores the program's writes to the DWT until it is unlocked. */
void cycle_counter_start(void)
{
    SCB_DEMCR |= SCB_DEMCR_TRCENA;
    INSTRUCTION("dsb");
    DWT_LAR = DWT_LAR_UNLOCK;
    DWT_CYCCNT = 0;
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;
}

uint32_t ea_port_cycles(void)
{
    return DWT_CYCCNT - cycles_asleep;
}

/*
 * The alarm runs only here, so nothing interrupts the aligner to keep time.
 * Whether the cycle counter stops in sleep depends on the debugger, so what it counts here is taken off.
 */
void sleep_until_interrupt(void)
{
    uint32_t start = DWT_CYCCNT;

    SYST_RVR = ALARM_TICKS;
    SYST_CVR = 0;
    SYST_CSR = SYST_CSR_ENABLE | SYST_CSR_TICKINT;
    INSTRUCTION("dsb; wfi");
    SYST_CSR = 0;
    cycles_asleep += DWT_CYCCNT - start;
}

/* Waking the processor was all it had to do. */
void on_alarm(void)
{
}
