/* Integer products on Arm cores with the DSP extension, such as the Cortex-M4 and M7: two to an instruction. */
#ifndef EA_NN_SMLAD_H
#define EA_NN_SMLAD_H

#include <arm_acle.h>

#include "ea_nn_types.h"

/* 2.7 KB of code, which leaves room in a 4 KB instruction cache. */
#define NN_UNROLLED_QUADS 64

/* GCC judges how far its constants are by counting lines of assembly, so a .rept must be followed by as many. */
#define NN_TIMES_9(text) text text text text text text text text text
#define NN_UNROLLED_LINES NN_TIMES_9(NN_TIMES_9(NN_TIMES_9("\n")))

typedef int32_t __attribute__((may_alias)) nn_word;
typedef int64_t __attribute__((may_alias)) nn_two_words;

/* A clamp to 0..127 or 0..255. */
NN_INLINE int32_t nn_saturate(int32_t sum, int32_t high)
{
    return (int32_t)(high == 127 ? __builtin_arm_usat(sum, 7) : __builtin_arm_usat(sum, 8));
}

/* One LDRD, into whichever registers suit the caller. "Uv" is an address that VLDR, and so LDRD, can take. */
NN_INLINE void nn_load_two(int32_t *to, const void *from)
{
#if defined(__thumb2__) && defined(__ARM_FP) && !defined(__clang__)
    __asm__("ldrd %0, %1, %2" : "=r"(to[0]), "=r"(to[1]) : "Uv"(*(const nn_two_words *)from));
#else
    to[0] = ((const nn_word *)from)[0];
    to[1] = ((const nn_word *)from)[1];
#endif
}

/* Bytes 1 and 3 as halves. The ACLE has no form of SXTB16 that rotates. */
NN_INLINE int32_t nn_odd_weights(int32_t bytes)
{
    int32_t halves;
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(halves) : "r"(bytes));
    return halves;
}

/*
 * Each four inputs as two pairs of halves, 0 2 and 1 3: the order in which the weights come too.
 * The groups of that many `windows` take turns in `widened`.
 */
NN_INLINE void nn_widen(const nn_layer *layer, const uint8_t *input, uint32_t *widened, int windows)
{
    const int groups = nn_groups(layer);
    NN_UNROLL(32)
    for (int group = 0; group < groups; group++) {
        uint32_t first, second;
        __builtin_memcpy(&first, input + 8 * group, 4);
        __builtin_memcpy(&second, input + 8 * group + 4, 4);
        __asm__ volatile("uxtb16 r0, %1\n\tuxtb16 r1, %1, ror #8\n\t"
                         "uxtb16 r2, %2\n\tuxtb16 r3, %2, ror #8\n\t"
                         "stm %0!, {r0-r3}"
                         : "+r"(widened)
                         : "r"(first), "r"(second)
                         : "r0", "r1", "r2", "r3", "memory");
        widened += 4 * (windows - 1);
    }
}

/*
 * `quads` times four inputs, against the 16-bit weights of `count` filters. Compilers do not merge loads into LDM, so
 * this is assembly. It uses all 14 registers, and itself saves the three that a platform may have reserved.
 */
NN_INLINE void nn_multiply_wide(const nn_word **input, const nn_word **weights, int quads, int count, int32_t *sums)
{
#if defined(__OPTIMIZE__) && !defined(__clang__)
    if (__builtin_constant_p(quads) && __builtin_constant_p(count)) {
        register int32_t a __asm__("r0") = sums[0], b __asm__("r1") = sums[1];
        register int32_t c __asm__("r2") = sums[2], d __asm__("r3") = sums[3];
        register const nn_word *x __asm__("r12") = *input, *w __asm__("lr") = *weights;
        __asm__("push {r7, r9, r11}\n"
                ".irp whole, 1, 0\n"
                "  .rept \\whole * (%c[quads] / 2) + (1 - \\whole) * (%c[quads] & 1)\n"
                "    ldm r12!, {r4-r7}\n"
                "    .irp sum, 0, 1, 2, 3\n"
                "      .if \\sum < %c[count]\n"
                "        ldm lr!, {r8-r11}\n"
                "        smlad r\\sum, r4, r8, r\\sum\n"
                "        smlad r\\sum, r5, r9, r\\sum\n"
                "        .if \\whole\n"
                "          smlad r\\sum, r6, r10, r\\sum\n"
                "          smlad r\\sum, r7, r11, r\\sum\n"
                "        .endif\n"
                "      .endif\n"
                "    .endr\n"
                "    .if %c[count] < 4\n"
                "      add lr, lr, #16 * (4 - %c[count])\n"
                "    .endif\n"
                "  .endr\n"
                ".endr\n"
                "pop {r7, r9, r11}" NN_UNROLLED_LINES
                : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(x), "+r"(w)
                : [quads] "i"(quads), [count] "i"(count)
                : "r4", "r5", "r6", "r8", "r10", "memory");
        sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
        *input = x, *weights = w;
        return;
    }
#endif
    for (int quad = 0; quad < quads; quad += 2, *input += 4)
        for (int i = 0; i < NN_BLOCK; i++)
            for (int k = 0; k < 4; k++, ++*weights)
                if (i < count)
                    sums[i] = __smlad((*input)[k], **weights, sums[i]);
}

/* One filter's 8-bit weights against four windows, so that widening each weight pays four times. */
NN_INLINE void nn_multiply_four(const uint32_t *windows, const int8_t *weights, int groups, int32_t *sums)
{
#if defined(__OPTIMIZE__) && defined(__thumb2__) && !defined(__clang__)
    if (__builtin_constant_p(groups)) {
        register int32_t a __asm__("r0") = sums[0], b __asm__("r1") = sums[1];
        register int32_t c __asm__("r2") = sums[2], d __asm__("r3") = sums[3];
        register const void *x __asm__("r12") = windows, *w __asm__("lr") = weights, *end __asm__("r4") = windows + 16 * groups;
        __asm__("push {r4, r7, r9, r11}\n"
                "1: .rept %c[unrolled]\n"
                "  ldrd r4, r5, [lr], #32\n"
                "  sxtb16 r6, r4, ror #8\n"
                "  sxtb16 r4, r4\n"
                "  sxtb16 r7, r5, ror #8\n"
                "  sxtb16 r5, r5\n"
                "  .irp sum, 0, 1, 2, 3\n"
                "    ldm r12!, {r8-r11}\n"
                "    smlad r\\sum, r8, r4, r\\sum\n"
                "    smlad r\\sum, r9, r6, r\\sum\n"
                "    smlad r\\sum, r10, r5, r\\sum\n"
                "    smlad r\\sum, r11, r7, r\\sum\n"
                "  .endr\n"
                ".endr\n"
                "ldr r4, [sp]\n"
                "cmp r12, r4\n"
                "bne 1b\n"
                "pop {r4, r7, r9, r11}" NN_TIMES_9(NN_TIMES_9("\n\n\n"))
                : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(x), "+r"(w)
                : "r"(end), [unrolled] "i"(groups % 9 == 0 ? 9 : groups % 4 == 0 ? 4 : groups % 3 == 0 ? 3 : 2 - groups % 2)
                : "r5", "r6", "r8", "r10", "cc", "memory");
        sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
        return;
    }
#endif
    for (int group = 0; group < groups; group++, weights += NN_BLOCK * NN_DEPTH)
        for (int p = 0; p < 4; p++)
            for (int quad = 0; quad < 2; quad++, windows += 2) {
                const int32_t four = ((const nn_word *)weights)[quad];
                sums[p] = __smlad((int32_t)windows[1], nn_odd_weights(four), __smlad((int32_t)windows[0], __sxtb16(four), sums[p]));
            }
}

/* Adds the products of `count` filters, and returns the next block's weights. */
NN_INLINE const void *nn_multiply_block(const nn_layer *layer, const nn_word *input, const nn_word *weights, int count, int32_t *sums)
{
    if (layer->wide_weights) {
        const int quads = (nn_taps(layer) * layer->channels + 3) / 4;
        for (int run = 0; run < quads / NN_UNROLLED_QUADS; run++)
            nn_multiply_wide(&input, &weights, NN_UNROLLED_QUADS, count, sums);
        if (quads % NN_UNROLLED_QUADS)
            nn_multiply_wide(&input, &weights, quads % NN_UNROLLED_QUADS, count, sums);
        return weights;
    }
    for (int group = 0; group < nn_groups(layer); group++, input += 4, weights += 2 * NN_BLOCK) {
        NN_UNROLL(2)
        for (int quad = 0; quad < 2; quad++) {
            const int32_t even = input[2 * quad], odd = input[2 * quad + 1];
            NN_UNROLL(4)
            for (int i = 0; i < count; i++) {
                const int32_t four = weights[2 * i + quad];
                sums[i] = __smlad(odd, nn_odd_weights(four), __smlad(even, __sxtb16(four), sums[i]));
            }
            /* Stops GCC from starting every load at once, and spilling them. */
            __asm__("" : : : "memory");
        }
    }
    return weights;
}

#endif
