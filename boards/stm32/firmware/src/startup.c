/* From reset to the main loop. */
#include <string.h>

#include "board.h"
#include "ea_board_name.h"
#include "ea_port.h"

#define SYSTICK_VECTOR 15
#define IRQ_VECTOR(irq) (16 + (irq))
#define VECTOR_COUNT IRQ_VECTOR(98)

/* 1 GB, which takes two regions since each must be aligned to its size. */
#define EXTERNAL_RAM 0x60000000u
#define EXTERNAL_HALF_BITS 29u

/* From memory.ld. */
extern char stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];

const ea_port_info ea_port = {EA_BOARD_NAME, CORE_HZ};

/* It uses no stack, which may be what failed. */
static void on_fault(void)
{
    INSTRUCTION("dsb");
    SCB_AIRCR = SCB_AIRCR_SYSRESETREQ;
    for (;;)
        INSTRUCTION("dsb");
}

/* The call of a vector left at 0 is a fault too. */
__attribute__((section(".vectors"), used)) static const union {
    void (*handler)(void);
    void *stack;
} vectors[VECTOR_COUNT] = {
    [0] = {.stack = stack_top},
    [1] = {on_reset},
    [2] = {on_fault}, /* NMI */
    [3] = {on_fault}, /* Hard fault */
    [4] = {on_fault}, /* Memory management fault */
    [5] = {on_fault}, /* Bus fault */
    [6] = {on_fault}, /* Usage fault */
    [SYSTICK_VECTOR] = {on_alarm},
    [IRQ_VECTOR(USART1_IRQ)] = {on_received},
    [IRQ_VECTOR(DMA2_STREAM7_IRQ)] = {on_sent},
};

/*
 * The Cortex-M7 may read speculatively from any normal memory, and an external bus that is not set up can stall it.
 * So the default map's external RAM becomes strongly ordered, with no access. Subregions would slow Renode twentyfold.
 */
static void close_external_memory(void)
{
    for (uint32_t half = 0; half < 2u; half++) {
        MPU_RNR = half;
        MPU_RBAR = EXTERNAL_RAM + (half << EXTERNAL_HALF_BITS);
        MPU_RASR = MPU_RASR_XN | MPU_RASR_SIZE(EXTERNAL_HALF_BITS) | MPU_RASR_ENABLE;
    }
    MPU_CTRL = MPU_CTRL_PRIVDEFENA | MPU_CTRL_ENABLE;
    INSTRUCTION("dsb; isb");
}

/* The caches hold noise at power-on, so they are invalidated first. */
static void enable_caches(void)
{
    uint32_t geometry;

    SCB_CSSELR = SCB_CSSELR_DATA;
    INSTRUCTION("dsb");
    geometry = SCB_CCSIDR;
    for (uint32_t set = 0; set <= SCB_CCSIDR_LAST_SET(geometry); set++)
        for (uint32_t way = 0; way <= SCB_CCSIDR_LAST_WAY(geometry); way++)
            SCB_DCISW = SCB_DCISW_LINE(set, way);
    SCB_ICIALLU = 0;
    INSTRUCTION("dsb; isb");
    SCB_CCR |= SCB_CCR_IC | SCB_CCR_DC;
    INSTRUCTION("dsb; isb");
}

/* Never inlined: its prologue may save floating-point registers, which faults until the FPU is on. */
__attribute__((noinline)) static void run(void)
{
    watchdog_start();
    close_external_memory();
    clock_start();
    enable_caches();
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    cycle_counter_start();
    uart_start();
    ea_serve();
}

void on_reset(void)
{
    SCB_VTOR = (uint32_t)vectors;
    SCB_CPACR |= SCB_CPACR_FPU;
    INSTRUCTION("dsb; isb");
    run();
}
