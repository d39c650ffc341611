/* Kernels for processors without vectors. They make no unaligned access and call no library. */
#ifndef EA_NN_SCALAR_H
#define EA_NN_SCALAR_H

#include "ea_nn_types.h"

#ifdef NN_SMLAD
#include "ea_nn_smlad.h"
#endif

NN_INLINE float nn_floor(float value)
{
    if (!(value > -0x1p23f && value < 0x1p23f))
        return value;
    float whole = (float)(int32_t)value;
    return whole > value ? whole - 1 : whole;
}

NN_INLINE void nn_store(const nn_layer *layer, void *output, int index, nn_sum value)
{
    if (layer->is_last)
        ((nn_sum *)output)[index] = value;
    else
        ((nn_value *)output)[index] = (nn_value)value;
}

/* Finishes a sum, bias included, and stores it. */
NN_INLINE void nn_put(const nn_layer *layer, void *output, int index, int channel, nn_sum sum)
{
#if NN_INTEGER
    if (layer->multiplier)
        sum *= layer->multiplier[channel];
    sum >>= layer->shift ? layer->shift[channel] : layer->shared_shift;
#else
    (void)channel;
    if (layer->floors)
        sum = nn_floor(sum);
#endif
#ifdef NN_SMLAD
    if (layer->low == 0 && (layer->high == 127 || layer->high == 255))
        sum = nn_saturate(sum, layer->high);
    else
#endif
    {
        if (layer->low > -NN_SUM_MAX)
            sum = sum < layer->low ? layer->low : sum;
        if (layer->high < NN_SUM_MAX)
            sum = sum > layer->high ? layer->high : sum;
    }
    nn_store(layer, output, index, sum);
}

NN_INLINE int nn_argmax(const nn_sum *sums, int count)
{
    int best = 0;
    nn_sum most = sums[0];
    NN_UNROLL(32)
    for (int i = 1; i < count; i++)
        if (sums[i] > most) {
            most = sums[i];
            best = i;
        }
    return best;
}

#if !NN_LANES

#ifndef NN_SMLAD
/* Adds the products of `count` filters, and returns the next block's weights. */
NN_INLINE const void *nn_multiply_block(const nn_layer *layer, const nn_value *input, const nn_weight *weights, int count, nn_sum *sums)
{
    const int groups = nn_groups(layer);
    NN_UNROLL(2)
    for (int group = 0; group < groups; group++, input += NN_DEPTH, weights += NN_BLOCK * NN_DEPTH) {
        NN_UNROLL(8)
        for (int k = 0; k < NN_DEPTH; k++) {
            const int from = layer->wide_weights ? (k & 4) | (k & 1) << 1 | (k & 2) >> 1 : k;
            NN_UNROLL(4)
            for (int i = 0; i < count; i++)
                sums[i] += input[from] * weights[i * NN_DEPTH + k];
        }
    }
    return weights;
}
#endif

/* Where the next block of filters is read and written. */
typedef struct {
    const void *weights;
    void *output;
    int first;
} nn_cursor;

NN_INLINE void nn_dense_block(const nn_layer *layer, const void *input, nn_cursor *at, int count)
{
    nn_sum sums[NN_BLOCK];
    NN_UNROLL(4)
    for (int i = 0; i < NN_BLOCK; i++)
        sums[i] = layer->bias[at->first + i];
    at->weights = nn_multiply_block(layer, input, at->weights, count, sums);
    NN_UNROLL(4)
    for (int i = 0; i < count; i++)
        nn_put(layer, at->output, at->first + i, at->first + i, sums[i]);
    at->first += NN_BLOCK;
}

/* Every filter at one position, written from output[index] on. */
NN_INLINE void nn_dense(const nn_layer *layer, nn_window input, void *output, int index, uint32_t *widened)
{
#ifdef NN_SMLAD
    nn_widen(layer, input.start, widened, 1);
    const void *operands = widened;
#else
    (void)widened;
    const void *operands = input.start;
#endif
    nn_cursor at = {layer->weights, (char *)output + index * (layer->is_last ? sizeof(nn_sum) : sizeof(nn_value)), 0};
    while (at.first + NN_BLOCK <= layer->filters)
        nn_dense_block(layer, operands, &at, NN_BLOCK);
    if (layer->filters % NN_BLOCK)
        nn_dense_block(layer, operands, &at, layer->filters % NN_BLOCK);
}

#endif

#endif
