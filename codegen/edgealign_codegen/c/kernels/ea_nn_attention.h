/* The layers of a transformer, in float. */
#ifndef EA_NN_ATTENTION_H
#define EA_NN_ATTENTION_H

#include "ea_nn_curves.h"

/* 1 / sqrt(x). Halving and negating the exponent is right to 9%, and each of Newton's steps squares the error. */
NN_INLINE float nn_inverse_root(float x)
{
    union {
        float real;
        uint32_t bits;
    } root = {x};
    root.bits = (381u << 22) - (root.bits >> 1);
    for (int step = 0; step < 4; step++)
        root.real *= 1.5f - 0.5f * x * root.real * root.real;
    return root.real;
}

NN_INLINE void nn_normalise(const nn_layer *layer, const float *input, float *output)
{
    const int count = layer->channels;
    NN_UNROLL(1)
    for (int position = 0; position < nn_positions(layer); position++, input += count, output += count) {
        /* Measuring from the first value keeps the digits of a small spread around a large mean. */
        float mean = 0, squares = 0;
        for (int i = 0; i < count; i++)
            mean += input[i] - input[0];
        mean /= (float)count;
        for (int i = 0; i < count; i++) {
            output[i] = input[i] - input[0] - mean;
            squares += output[i] * output[i];
        }
        const float scale = nn_inverse_root(squares / (float)count + layer->epsilon);
        for (int i = 0; i < count; i++)
            output[i] *= scale;
    }
}

NN_INLINE float nn_inner_product(const float *a, const float *b, int count)
{
    const int whole = count - count % NN_WIDTH;
    nn_sums sums = {0};
    float total = 0;
    for (int i = 0; i < whole; i += NN_WIDTH)
        sums = NN_FUSED(nn_load_sums(a + i), nn_load_sums(b + i), sums);
    for (int k = 0; k < NN_WIDTH; k++)
        total += NN_LANE(sums, k);
    for (int i = whole; i < count; i++)
        total += a[i] * b[i];
    return total;
}

/* One query and head at a time, so that `shares` need hold only a value for each key. Either mask may be NULL. */
NN_INLINE void nn_attention(const nn_layer *layer, const float *queries, const float *keys, const float *values,
                            const float *query_mask, const float *key_mask, float *restrict output, float *shares)
{
    const int heads = layer->columns.count, depth = layer->channels, width = layer->filters;
    NN_UNROLL(1)
    for (int position = 0; position < nn_positions(layer); position++, queries += depth, output += width) {
        const int step = position / heads, head = position % heads;
        bool sees_any = false;
        for (int key = 0; key < layer->count; key++) {
            const bool seen = !(layer->causal && key > step) && (!query_mask || query_mask[step]) && (!key_mask || key_mask[key]);
            shares[key] = seen ? nn_inner_product(queries, keys + (key * heads + head) * depth, depth) : -FLT_MAX / 2;
            sees_any |= seen;
        }
        nn_softmax_row(shares, shares, layer->count);
        for (int i = 0; i < width; i++)
            output[i] = 0;
        if (layer->zeroes_masked && !sees_any)
            continue;
        for (int key = 0; key < layer->count; key++) {
            /* An unseen key's share is nearly the least float, and products below that are slow on some processors. */
            if (shares[key] < 1e-30f)
                continue;
            for (int i = 0; i < width; i++)
                output[i] += shares[key] * values[(key * heads + head) * width + i];
        }
    }
}

#endif
