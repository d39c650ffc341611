#include "ea_view.h"

#include "ea_seeds.h"

static inline ea_word word_at(const ea_view *view, uint32_t at)
{
    return view->words ? ea_reference_word(view->words, at) : ea_word_at(view->sequence, at);
}

static inline ea_word view_word(const ea_view *view, uint32_t at)
{
    const uint32_t count = ea_min(view->length - at, 32), spare = 32 - count;
    if (view->backwards) {
        ea_word word = word_at(view, view->origin - at - count);
        return (ea_word){ea_reverse_bits(word.low) >> spare, ea_reverse_bits(word.high ^ word.known) >> spare,
                         ea_reverse_bits(word.known) >> spare};
    }
    ea_word word = word_at(view, view->origin + at);
    return (ea_word){word.low & ~0u >> spare, word.high & ~0u >> spare, word.known & ~0u >> spare};
}

ea_word ea_view_word(const ea_view *view, uint32_t at) { return view_word(view, at); }

static bool read_block(void *context, uint32_t block, ea_word words[EA_BLOCK_WORDS])
{
    const ea_view view = *(const ea_view *)context;
    const uint32_t start = block * EA_BLOCK_BASES, end = ea_min(start + EA_BLOCK_BASES, view.length);
    for (uint32_t at = start; at < end; at += 32)
        *words++ = view_word(&view, at);
    return view.words || !view.sequence->failed;
}

ea_source ea_view_source(ea_view *view) { return (ea_source){read_block, view, view->length}; }
