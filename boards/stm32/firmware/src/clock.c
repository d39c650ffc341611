/* 216 MHz, in the order of RM0385's "Entering Over-drive mode". If a step never ends, the watchdog starts over. */
#include "board.h"

static void wait_for(const volatile uint32_t *status, uint32_t bits)
{
    while ((*status & bits) != bits) {
    }
}

void clock_start(void)
{
    const uint32_t flash = FLASH_ACR_LATENCY(7u) | FLASH_ACR_PRFTEN | FLASH_ACR_ARTEN;

    enable_clocks(&RCC_APB1ENR, RCC_APB1ENR_PWREN);
    PWR_CR1 |= PWR_CR1_VOS_SCALE1;

    /* The board's 25 MHz is an oscillator, not a crystal. Bypass can be set only while HSE is off. */
    RCC_CR |= RCC_CR_HSEBYP;
    RCC_CR |= RCC_CR_HSEON;
    wait_for(&RCC_CR, RCC_CR_HSERDY);

    RCC_PLLCFGR = (RCC_PLLCFGR & ~RCC_PLLCFGR_FIELDS) | RCC_PLLCFGR_SRC_HSE | RCC_PLLCFGR_M(25u)
        | RCC_PLLCFGR_N(432u) | RCC_PLLCFGR_P(2u) | RCC_PLLCFGR_Q(9u);
    RCC_CR |= RCC_CR_PLLON;

    PWR_CR1 |= PWR_CR1_ODEN;
    wait_for(&PWR_CSR1, PWR_CSR1_ODRDY);
    PWR_CR1 |= PWR_CR1_ODSWEN;
    wait_for(&PWR_CSR1, PWR_CSR1_ODSWRDY);

    FLASH_ACR = flash;
    wait_for(&FLASH_ACR, flash);

    /* APB1 may run at 54 MHz and APB2 at 108 MHz. */
    RCC_CFGR = RCC_CFGR_PPRE1_DIV4 | RCC_CFGR_PPRE2_DIV2;
    wait_for(&RCC_CR, RCC_CR_PLLRDY);
    RCC_CFGR |= RCC_CFGR_SW_PLL;
    wait_for(&RCC_CFGR, RCC_CFGR_SWS_PLL);
}
