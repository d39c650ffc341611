/* nn_sums is a vector where there are vectors and otherwise one value, so that one kernel can serve both. */
#ifndef EA_NN_SUMS_H
#define EA_NN_SUMS_H

#include "ea_nn_scalar.h"

#if NN_LANES
#include "ea_nn_vector.h"
#define NN_WIDTH NN_LANES
#define NN_LANE(sums, lane) (sums)[lane]
#else
typedef nn_sum nn_sums;
#define NN_WIDTH 1
#define NN_LANE(sums, lane) (sums)
#define NN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define NN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NN_FUSED(a, b, sums) ((a) * (b) + (sums))
#define nn_put_lanes nn_put
#endif

NN_INLINE nn_sums nn_all(nn_sum value)
{
    return value - (nn_sums){0};
}

NN_INLINE nn_sums nn_load_sums(const nn_sum *from)
{
#if NN_LANES
    return (nn_sums)nn_load(from);
#else
    return *from;
#endif
}

/* Reads no more than `count` values, and puts `filler` in any other lanes. */
NN_INLINE nn_sums nn_load_values(const nn_value *from, int count, nn_sum filler)
{
#if NN_LANES && NN_INTEGER
    if (count == NN_LANES)
        return nn_load_bytes(from);
#elif NN_LANES
    if (count == NN_LANES)
        return nn_load_sums(from);
#endif
#if NN_LANES == 16 && NN_INTEGER
    const __mmask16 wanted = (__mmask16)((1u << count) - 1);
    const __m128i bytes = _mm512_castsi512_si128(_mm512_maskz_loadu_epi8(wanted, from));
    return (nn_sums)_mm512_mask_cvtepu8_epi32((__m512i)nn_all(filler), wanted, bytes);
#elif NN_LANES == 16
    return _mm512_mask_loadu_ps(nn_all(filler), (__mmask16)((1u << count) - 1), from);
#else
    nn_sums lanes = nn_all(filler);
    NN_UNROLL(8)
    for (int k = 0; k < count; k++)
        NN_LANE(lanes, k) = from[k];
    return lanes;
#endif
}

NN_INLINE void nn_store_sums(nn_sum *to, int count, nn_sums sums)
{
#if NN_LANES
    __builtin_memcpy(to, &sums, (size_t)count * sizeof *to);
#else
    (void)count;
    *to = sums;
#endif
}

#endif
