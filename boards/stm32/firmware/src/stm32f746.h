/* The registers that this firmware touches, named as in RM0385 and the Armv7-M manual. */
#ifndef STM32F746_H
#define STM32F746_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define BIT(n) (1u << (n))

#define RCC_CR REGISTER(0x40023800u)
#define RCC_CR_HSEON BIT(16)
#define RCC_CR_HSERDY BIT(17)
#define RCC_CR_HSEBYP BIT(18)
#define RCC_CR_PLLON BIT(24)
#define RCC_CR_PLLRDY BIT(25)
#define RCC_PLLCFGR REGISTER(0x40023804u)
#define RCC_PLLCFGR_M(divider) (divider)
#define RCC_PLLCFGR_N(factor) ((factor) << 6)
#define RCC_PLLCFGR_P(divider) (((divider) / 2u - 1u) << 16)
#define RCC_PLLCFGR_SRC_HSE BIT(22)
#define RCC_PLLCFGR_Q(divider) ((divider) << 24)
#define RCC_PLLCFGR_FIELDS 0x0F437FFFu
#define RCC_CFGR REGISTER(0x40023808u)
#define RCC_CFGR_SW_PLL (2u << 0)
#define RCC_CFGR_SWS_PLL (2u << 2)
#define RCC_CFGR_PPRE1_DIV4 (5u << 10)
#define RCC_CFGR_PPRE2_DIV2 (4u << 13)
#define RCC_AHB1ENR REGISTER(0x40023830u)
#define RCC_AHB1ENR_GPIOAEN BIT(0)
#define RCC_AHB1ENR_GPIOBEN BIT(1)
#define RCC_AHB1ENR_DMA2EN BIT(22)
#define RCC_APB1ENR REGISTER(0x40023840u)
#define RCC_APB1ENR_PWREN BIT(28)
#define RCC_APB2ENR REGISTER(0x40023844u)
#define RCC_APB2ENR_USART1EN BIT(4)

#define PWR_CR1 REGISTER(0x40007000u)
#define PWR_CR1_VOS_SCALE1 (3u << 14)
#define PWR_CR1_ODEN BIT(16)
#define PWR_CR1_ODSWEN BIT(17)
#define PWR_CSR1 REGISTER(0x40007004u)
#define PWR_CSR1_ODRDY BIT(16)
#define PWR_CSR1_ODSWRDY BIT(17)

#define FLASH_ACR REGISTER(0x40023C00u)
#define FLASH_ACR_LATENCY(wait_states) (wait_states)
#define FLASH_ACR_PRFTEN BIT(8)
#define FLASH_ACR_ARTEN BIT(9)

#define GPIOA 0x40020000u
#define GPIOB 0x40020400u
#define GPIO_MODER(port) REGISTER((port) + 0x00u)
#define GPIO_MODER_ALTERNATE 2u
#define GPIO_OSPEEDR(port) REGISTER((port) + 0x08u)
#define GPIO_OSPEEDR_MEDIUM 1u
#define GPIO_PUPDR(port) REGISTER((port) + 0x0Cu)
#define GPIO_PUPDR_UP 1u
#define GPIO_AFR(port, pin) REGISTER((port) + 0x20u + 4u * ((pin) / 8u))
#define GPIO_AF_USART1 7u

#define USART1_CR1 REGISTER(0x40011000u)
#define USART_CR1_UE BIT(0)
#define USART_CR1_RE BIT(2)
#define USART_CR1_TE BIT(3)
#define USART_CR1_IDLEIE BIT(4)
#define USART_CR1_CMIE BIT(14)
#define USART1_CR2 REGISTER(0x40011004u)
#define USART_CR2_ADDM7 BIT(4)
#define USART_CR2_ADD(character) ((character) << 24)
#define USART1_CR3 REGISTER(0x40011008u)
#define USART_CR3_DMAR BIT(6)
#define USART_CR3_DMAT BIT(7)
#define USART_CR3_OVRDIS BIT(12)
#define USART1_BRR REGISTER(0x4001100Cu)
#define USART1_ISR REGISTER(0x4001101Cu)
#define USART1_ICR REGISTER(0x40011020u)
#define USART_ICR_IDLECF BIT(4)
#define USART_ICR_CMCF BIT(17)
#define USART1_RDR REGISTER(0x40011024u)
#define USART1_TDR REGISTER(0x40011028u)
#define USART1_IRQ 37u

#define DMA2_HISR REGISTER(0x40026404u)
#define DMA_HISR_TCIF7 BIT(27)
#define DMA2_HIFCR REGISTER(0x4002640Cu)
#define DMA_HIFCR_ALL_OF_STREAM7 (0x3Du << 22)
#define DMA2_CR(stream) REGISTER(0x40026410u + 0x18u * (stream))
#define DMA_CR_EN BIT(0)
#define DMA_CR_TCIE BIT(4)
#define DMA_CR_DIR_TO_PERIPHERAL (1u << 6)
#define DMA_CR_CIRC BIT(8)
#define DMA_CR_MINC BIT(10)
#define DMA_CR_PL_HIGH (2u << 16)
#define DMA_CR_CHSEL(channel) ((channel) << 25)
#define DMA2_NDTR(stream) REGISTER(0x40026414u + 0x18u * (stream))
#define DMA2_PAR(stream) REGISTER(0x40026418u + 0x18u * (stream))
#define DMA2_M0AR(stream) REGISTER(0x4002641Cu + 0x18u * (stream))
#define DMA2_STREAM7_IRQ 70u

#define IWDG_KR REGISTER(0x40003000u)
#define IWDG_KR_UNLOCK 0x5555u
#define IWDG_KR_RELOAD 0xAAAAu
#define IWDG_KR_START 0xCCCCu
#define IWDG_PR REGISTER(0x40003004u)
#define IWDG_PR_DIV64 4u
#define IWDG_RLR REGISTER(0x40003008u)
#define IWDG_SR REGISTER(0x4000300Cu)

#define SYST_CSR REGISTER(0xE000E010u)
#define SYST_CSR_ENABLE BIT(0)
#define SYST_CSR_TICKINT BIT(1)
#define SYST_RVR REGISTER(0xE000E014u)
#define SYST_CVR REGISTER(0xE000E018u)

#define NVIC_ISER(irq) REGISTER(0xE000E100u + 4u * ((irq) / 32u))
#define NVIC_BIT(irq) BIT((irq) % 32u)

#define SCB_VTOR REGISTER(0xE000ED08u)
#define SCB_AIRCR REGISTER(0xE000ED0Cu)
#define SCB_AIRCR_SYSRESETREQ (0x05FAu << 16 | BIT(2))
#define SCB_CCR REGISTER(0xE000ED14u)
#define SCB_CCR_DC BIT(16)
#define SCB_CCR_IC BIT(17)
#define SCB_CCSIDR REGISTER(0xE000ED80u)
#define SCB_CCSIDR_LAST_WAY(value) ((value) >> 3 & 0x3FFu)
#define SCB_CCSIDR_LAST_SET(value) ((value) >> 13 & 0x7FFFu)
#define SCB_CSSELR REGISTER(0xE000ED84u)
#define SCB_CSSELR_DATA 0u
#define SCB_CPACR REGISTER(0xE000ED88u)
#define SCB_CPACR_FPU (0xFu << 20)
#define SCB_DEMCR REGISTER(0xE000EDFCu)
#define SCB_DEMCR_TRCENA BIT(24)
#define SCB_ICIALLU REGISTER(0xE000EF50u)
#define SCB_DCISW REGISTER(0xE000EF60u)
#define SCB_DCISW_LINE(set, way) ((way) << 30 | (set) << 5)

#define MPU_CTRL REGISTER(0xE000ED94u)
#define MPU_CTRL_ENABLE BIT(0)
#define MPU_CTRL_PRIVDEFENA BIT(2)
#define MPU_RNR REGISTER(0xE000ED98u)
#define MPU_RBAR REGISTER(0xE000ED9Cu)
#define MPU_RASR REGISTER(0xE000EDA0u)
#define MPU_RASR_ENABLE BIT(0)
#define MPU_RASR_SIZE(address_bits) (((address_bits) - 1u) << 1)
#define MPU_RASR_XN BIT(28)

#define DWT_CTRL REGISTER(0xE0001000u)
#define DWT_CTRL_CYCCNTENA BIT(0)
#define DWT_CYCCNT REGISTER(0xE0001004u)
#define DWT_LAR REGISTER(0xE0001FB0u)
#define DWT_LAR_UNLOCK 0xC5ACCE55u

#define INSTRUCTION(text) __asm__ volatile(text ::: "memory")

#endif
