/* Recurrent cells in integers. Sums, gates and states are in fixed point, with 12 fractional bits. */
#ifndef EA_NN_CELLS_H
#define EA_NN_CELLS_H

#include "ea_nn_conv.h"

enum { NN_ONE = 1 << 12, NN_LARGEST = 64 * NN_ONE, NN_REACH = 8 * NN_ONE, NN_STEP = NN_ONE / 16 };
enum { NN_ACTIVATION = 0, NN_GATE = 2 * NN_REACH / NN_STEP + 1 }; /* Where each starts in the table. */

NN_INLINE int32_t nn_within(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

NN_INLINE int32_t nn_gated(int32_t gate, int32_t value)
{
    return (gate * value + NN_ONE / 2) >> 12;
}

NN_INLINE int32_t nn_interpolate(const nn_layer *layer, int curve, int32_t sum)
{
    const uint32_t place = (uint32_t)(nn_within(sum, -NN_REACH, NN_REACH - 1) + NN_REACH);
    const int16_t *at = (const int16_t *)layer->weights + curve + place / NN_STEP;
    return at[0] + (((at[1] - at[0]) * (int32_t)(place % NN_STEP) + NN_STEP / 2) >> 8);
}

/* Multiplies the state, once it is rounded to `bytes`. */
NN_INLINE void nn_product(const nn_layer *product, const int32_t *state, nn_value *bytes, int32_t *sums, uint32_t *widened)
{
    for (int i = 0; i < product->channels; i++)
        bytes[i] = (nn_value)nn_within(nn_gated(127, state[i]) + 128, 0, 255);
    nn_dense(product, (nn_window){bytes, 0}, sums, 0, widened);
}

/* One step. `given` is the input's share of the gates' sums. */
NN_INLINE void nn_advance(const nn_layer *layer, const nn_value *given, int32_t *state, int32_t *memory, int32_t *own, uint32_t *widened)
{
    const int units = layer->filters;
    nn_value *bytes = (nn_value *)(own + layer->channels);
#define NN_GIVEN(number) ((given[(number) * units + i] - layer->zero_point) * layer->given_factor >> 8)
#define NN_OWN(number) own[(number) * units + i]
#define NN_THROUGH(curve, number) nn_interpolate(layer, curve, NN_GIVEN(number) + NN_OWN(number))
    nn_product(layer->state, state, bytes, own, widened);
    if (layer->cell == NN_GRU_RESET_BEFORE) {
        for (int i = 0; i < units; i++)
            memory[i] = nn_gated(NN_THROUGH(NN_GATE, 1), state[i]);
        nn_product(layer->candidate, memory, bytes, own + 2 * units, widened);
    }
    NN_UNROLL(1)
    for (int i = 0; i < units; i++) {
        if (layer->cell == NN_SIMPLE) {
            state[i] = NN_THROUGH(NN_ACTIVATION, 0);
        } else if (layer->cell == NN_LSTM) {
            const int32_t admitted = nn_gated(NN_THROUGH(NN_GATE, 0), NN_THROUGH(NN_ACTIVATION, 2));
            memory[i] = nn_within(nn_gated(NN_THROUGH(NN_GATE, 1), memory[i]) + admitted, -NN_LARGEST, NN_LARGEST);
            state[i] = nn_gated(NN_THROUGH(NN_GATE, 3), nn_interpolate(layer, NN_ACTIVATION, memory[i]));
        } else {
            const int32_t recalled = layer->cell == NN_GRU ? nn_gated(NN_THROUGH(NN_GATE, 1), NN_OWN(2)) : NN_OWN(2);
            const int32_t fresh = nn_interpolate(layer, NN_ACTIVATION, NN_GIVEN(2) + recalled);
            state[i] = fresh + nn_gated(NN_THROUGH(NN_GATE, 0), state[i] - fresh);
        }
    }
#undef NN_GIVEN
#undef NN_OWN
#undef NN_THROUGH
}

#endif
