/* USART1, which the ST-LINK carries to the host, with DMA in both directions. */
#include <string.h>

#include "board.h"
#include "ea_port.h"

/* From RM0385's table "DMA2 request mapping". */
#define RECEIVE_STREAM 2u
#define SEND_STREAM 7u
#define USART1_CHANNEL 4u

/* A full ring would look empty, so it is larger than what it must hold. */
#define RECEIVE_BYTES (EA_PORT_RECEIVE_BYTES + 32u)
#define SEND_BYTES 2048u

#define FRAME_END 0u

/* The linker script keeps these in DTCM, which the data cache never holds. */
__attribute__((section(".dma"), aligned(4))) static uint8_t receive_ring[RECEIVE_BYTES], send_ring[SEND_BYTES];

static size_t next_unread;

/* Counts of bytes since reset. While the DMA is at work, it has those from `sent` to `handed_over`. */
static volatile uint32_t queued, handed_over, sent;

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void set_field(volatile uint32_t *fields, uint32_t index, uint32_t width, uint32_t value)
{
    *fields = (*fields & ~((BIT(width) - 1u) << index * width)) | value << index * width;
}

static void connect_pin(uint32_t port, uint32_t pin)
{
    set_field(&GPIO_AFR(port, pin), pin % 8u, 4u, GPIO_AF_USART1);
    set_field(&GPIO_PUPDR(port), pin, 2u, GPIO_PUPDR_UP);
    set_field(&GPIO_OSPEEDR(port), pin, 2u, GPIO_OSPEEDR_MEDIUM);
    set_field(&GPIO_MODER(port), pin, 2u, GPIO_MODER_ALTERNATE);
}

void uart_start(void)
{
    enable_clocks(&RCC_AHB1ENR, RCC_AHB1ENR_GPIOAEN | RCC_AHB1ENR_GPIOBEN | RCC_AHB1ENR_DMA2EN);
    enable_clocks(&RCC_APB2ENR, RCC_APB2ENR_USART1EN);
    connect_pin(GPIOA, 9u);
    connect_pin(GPIOB, 7u);

    DMA2_PAR(SEND_STREAM) = (uint32_t)&USART1_TDR;
    DMA2_PAR(RECEIVE_STREAM) = (uint32_t)&USART1_RDR;
    DMA2_M0AR(RECEIVE_STREAM) = (uint32_t)receive_ring;
    DMA2_NDTR(RECEIVE_STREAM) = RECEIVE_BYTES;
    DMA2_CR(RECEIVE_STREAM) = DMA_CR_CHSEL(USART1_CHANNEL) | DMA_CR_PL_HIGH | DMA_CR_MINC | DMA_CR_CIRC;
    DMA2_CR(RECEIVE_STREAM) |= DMA_CR_EN;

    /* The end of a frame wakes the processor even when the next follows at once. So does a pause on the line. */
    USART1_BRR = (APB2_HZ + EA_BAUD / 2u) / EA_BAUD;
    USART1_CR2 = USART_CR2_ADD(FRAME_END) | USART_CR2_ADDM7;
    USART1_CR3 = USART_CR3_DMAR | USART_CR3_DMAT | USART_CR3_OVRDIS; /* A lost byte is for the CRC to find. */
    USART1_CR1 = USART_CR1_UE;
    USART1_CR1 |= USART_CR1_RE | USART_CR1_TE | USART_CR1_CMIE | USART_CR1_IDLEIE;

    NVIC_ISER(USART1_IRQ) = NVIC_BIT(USART1_IRQ);
    NVIC_ISER(DMA2_STREAM7_IRQ) = NVIC_BIT(DMA2_STREAM7_IRQ);
}

static size_t next_unwritten(void)
{
    return (RECEIVE_BYTES - DMA2_NDTR(RECEIVE_STREAM)) % RECEIVE_BYTES;
}

size_t ea_port_receive(uint8_t *bytes, size_t capacity)
{
    size_t end = next_unwritten();
    size_t count = smaller(capacity, (end >= next_unread ? end : RECEIVE_BYTES) - next_unread);

    if (count != 0) {
        INSTRUCTION("dmb"); /* The ring must not be read ahead of the DMA's count. */
        memcpy(bytes, receive_ring + next_unread, count);
        next_unread = (next_unread + count) % RECEIVE_BYTES;
    }
    return count;
}

/* A masked interrupt still ends the sleep, so none is lost between the test and the wfi. */
void ea_port_wait(void)
{
    INSTRUCTION("cpsid i");
    if (next_unwritten() == next_unread)
        sleep_until_interrupt();
    INSTRUCTION("cpsie i; isb");
}

void on_received(void)
{
    USART1_ICR = USART_ICR_CMCF | USART_ICR_IDLECF;
    (void)USART1_ISR; /* The flags must be down before this returns, or it runs again. */
}

/* For when the DMA is idle. */
static void hand_over(void)
{
    size_t start = sent % SEND_BYTES, count = smaller(queued - sent, SEND_BYTES - start);

    if (count != 0) {
        handed_over = sent + count;
        INSTRUCTION("dmb"); /* The bytes must be in the ring before the DMA looks. */
        DMA2_M0AR(SEND_STREAM) = (uint32_t)(send_ring + start);
        DMA2_NDTR(SEND_STREAM) = count;
        DMA2_CR(SEND_STREAM) =
            DMA_CR_CHSEL(USART1_CHANNEL) | DMA_CR_DIR_TO_PERIPHERAL | DMA_CR_MINC | DMA_CR_TCIE | DMA_CR_EN;
    }
}

void on_sent(void)
{
    /* The flag falls some cycles after it is cleared, which can run this handler a second time. */
    if ((DMA2_HISR & DMA_HISR_TCIF7) != 0) {
        DMA2_HIFCR = DMA_HIFCR_ALL_OF_STREAM7;
        sent = handed_over;
        hand_over();
    }
}

void ea_port_send(const uint8_t *bytes, size_t count)
{
    while (count != 0) {
        size_t start = queued % SEND_BYTES;
        size_t taken = smaller(count, smaller(SEND_BYTES - (queued - sent), SEND_BYTES - start));

        memcpy(send_ring + start, bytes, taken);
        bytes += taken;
        count -= taken;

        INSTRUCTION("cpsid i");
        queued += taken;
        if (handed_over == sent)
            hand_over();
        if (count != 0 && queued - sent == SEND_BYTES)
            sleep_until_interrupt();
        INSTRUCTION("cpsie i; isb");
    }
}
