/*
 * The chip's 320 KB of RAM lie together: 64 KB of DTCM, SRAM1 and SRAM2.
 * The stack is lowest, so running out of it is a bus fault, not a silent write over data.
 */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1024K
    RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 320K
}

DTCM_END = 0x20010000;
STACK_BYTES = 6K;

ENTRY(on_reset)

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        *(.text .text.*)
        *(.rodata .rodata.*)
        . = ALIGN(8);
    } > FLASH

    .stack (NOLOAD) : {
        . += STACK_BYTES;
        stack_top = .;
    } > RAM

    .dma (NOLOAD) : {
        *(.dma)
        ASSERT(ABSOLUTE(.) <= DTCM_END, "the DMA buffers must lie in DTCM, out of the data cache's reach");
    } > RAM

    .data : ALIGN(8) {
        data_start = .;
        *(.data .data.*)
        data_end = .;
    } > RAM AT > FLASH
    data_image = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(8) {
        bss_start = .;
        *(.bss .bss.* COMMON)
        bss_end = .;
    } > RAM AT > RAM

    /DISCARD/ : { *(.ARM.exidx .ARM.exidx.*) }
}
