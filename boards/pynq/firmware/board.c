#include "board.h"

#include <stdio.h>
#include <stdlib.h>

volatile uint32_t *accelerator;

void restart(void)
{
    fputs("The PYNQ's accelerator has stopped answering. Did another program load an overlay?\n", stderr);
    exit(EXIT_FAILURE);
}
