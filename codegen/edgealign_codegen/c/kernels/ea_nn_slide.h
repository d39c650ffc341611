/* When an input is the last one moved up, so is most of each convolution's output. Those rows are moved, not made anew. */
#ifndef EA_NN_SLIDE_H
#define EA_NN_SLIDE_H

#include "ea_nn_conv.h"

/* Each of the `kept` rows equals the one that was `shift` further down in the last call. */
typedef struct {
    nn_rows kept;
    int shift;
} nn_slide;

NN_INLINE bool nn_same_row(const nn_layer *layer, const nn_value *input, const nn_value *last, int row, int shift)
{
    const int length = layer->columns.size * layer->channels;
    bool differs = false;
    for (int i = 0; i < length; i++)
        differs |= input[row * length + i] != last[(row + shift) * length + i];
    return !differs;
}

/* The longest stretch that the first layer's input shares with the last one, which it then replaces. */
NN_INLINE nn_slide nn_find_slide(const nn_layer *layer, const nn_value *input, nn_value *last, uint32_t *used)
{
    const int size = layer->rows.size;
    nn_slide best = {{0, 0}, 0};
    for (int shift = 0; *used && size - shift > best.kept.end - best.kept.first; shift += layer->rows.stride) {
        /* From the middle outwards, since a border stays where it is. */
        nn_rows same = {(size - shift) / 2, (size - shift) / 2};
        while (same.end < size - shift && nn_same_row(layer, input, last, same.end, shift))
            same.end++;
        while (same.first && same.first < same.end && nn_same_row(layer, input, last, same.first - 1, shift))
            same.first--;
        if (same.end - same.first > best.kept.end - best.kept.first)
            best.kept = same, best.shift = shift;
    }
    nn_copy(last, input, size * layer->columns.size * layer->channels);
    *used = true;
    return best;
}

/* Moves the rows whose windows lie within the kept rows of the layer's input. */
NN_INLINE nn_slide nn_keep_rows(const nn_layer *layer, nn_slide input, nn_value *output)
{
    const nn_axis *rows = &layer->rows;
    const int length = layer->columns.count * layer->filters, last_top = input.kept.end - 1 - (rows->kernel - 1) * rows->dilation;
    nn_slide slide = {{0, 0}, input.shift / rows->stride};
    const int first = (input.kept.first + rows->before + rows->stride - 1) / rows->stride;
    const int end = nn_smaller((last_top + rows->before) / rows->stride + 1, rows->count - slide.shift);
    if (input.shift % rows->stride || last_top < input.kept.first || first >= end)
        return slide;
    slide.kept.first = first, slide.kept.end = end;
    for (int row = first; slide.shift && row < end; row++)
        nn_copy(output + row * length, output + (row + slide.shift) * length, length);
    return slide;
}

/* The next run of rows, from `from` on, that is not kept. */
NN_INLINE nn_rows nn_new_rows(const nn_layer *layer, nn_slide slide, int from)
{
    const int first = from == slide.kept.first ? slide.kept.end : from;
    const nn_rows rows = {first, first < slide.kept.first ? slide.kept.first : layer->rows.count};
    return rows;
}

#endif
