#include "ea_likeness.h"

#include "ea_edits.h"

/* The net gap that one word may hold. */
#define DRIFT 6u

static uint32_t bases_left(const ea_sequence *sequence, uint32_t at, bool backwards)
{
    return backwards ? at : sequence->source.length - at;
}

/* Reads up to 32 bases, the nearest first, and moves `at` past `step` of them. */
static ea_word read_word(ea_sequence *sequence, uint32_t *at, uint32_t step, bool backwards)
{
    const uint32_t from = *at, count = ea_min(bases_left(sequence, from, backwards), 32);
    *at = backwards ? from - ea_min(step, count) : from + ea_min(step, count);
    if (!backwards)
        return ea_word_at(sequence, from);
    if (!count)
        return (ea_word){0, 0, 0};
    const ea_word word = ea_word_at(sequence, from - count);
    return (ea_word){ea_reverse_bits(word.low) >> (32 - count), ea_reverse_bits(word.high) >> (32 - count),
                     ea_reverse_bits(word.known) >> (32 - count)};
}

int ea_track_word(ea_track *track)
{
    const bool swapped = track->words_of_target, backwards = track->backwards;
    ea_sequence *words = swapped ? &track->both->target : &track->both->query;
    ea_sequence *text = swapped ? &track->both->query : &track->both->target;
    uint32_t *word_at = swapped ? &track->at.target : &track->at.query;
    uint32_t *text_at = swapped ? &track->at.query : &track->at.target, ahead = *text_at;
    const uint32_t text_left = bases_left(text, *text_at, backwards);
    const uint32_t length = ea_min(ea_min(bases_left(words, *word_at, backwards), text_left), 32);
    if (!length)
        return 0;

    ea_column c = ea_first_column(read_word(words, word_at, length, backwards), length);
    const ea_word near = read_word(text, &ahead, 32, backwards), far = read_word(text, &ahead, 0, backwards);
    const uint32_t chance = EA_CHANCE_EDITS * length / 32;
    uint32_t best = chance, step = length;
    for (uint32_t i = 0; i < ea_min(length + DRIFT, text_left); i++) {
        c = ea_next_column(c, i < 32 ? near : far, i % 32, 1);
        /* Among equals the straightest, or a last mismatch would count as a gap. */
        if (c.edits < best || (c.edits == best && best < chance && i < length))
            best = c.edits, step = i + 1;
    }
    *text_at = backwards ? *text_at - step : *text_at + step;
    return (int)(chance - best);
}

bool ea_find_word(ea_sequences *both, ea_point from, ea_point to, ea_point *end)
{
    const ea_point size = ea_span(from, to);
    const bool swapped = size.target < size.query;
    ea_sequence *text = swapped ? &both->query : &both->target;
    const uint32_t length = ea_min(ea_shorter(size), 32), start = swapped ? from.query : from.target;
    ea_column c = ea_first_column(
        swapped ? ea_word_at(&both->target, from.target) : ea_word_at(&both->query, from.query), length);
    uint32_t best = length / 4 + 1, reached = 0;
    for (uint32_t done = 0; done < ea_longer(size) && best && !text->failed; done += 32) {
        const ea_word bases = ea_word_at(text, start + done);
        for (uint32_t i = 0; i < ea_min(ea_longer(size) - done, 32); i++)
            if ((c = ea_next_column(c, bases, i, 0)).edits < best)
                best = c.edits, reached = done + i + 1;
    }
    if (reached)
        *end = swapped ? ea_point_add(from, length, reached) : ea_point_add(from, reached, length);
    return reached;
}
