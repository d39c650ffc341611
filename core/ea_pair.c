#include "ea_pair.h"

ea_job ea_pair_job(ea_pair *pair)
{
    ea_job job = {
        .target = {ea_text_read, &pair->target, pair->target.length},
        .query = {ea_text_read, &pair->query, pair->query.length},
        .sink = {ea_cigar_write, &pair->cigar},
        .scoring = pair->scoring,
        .without = pair->without | (pair->query.reverse ? EA_NO_STRAND_TEST : 0),
    };
    pair->cigar.length = 0;
    pair->cigar.overflowed = false;
    return job;
}

/* A header with only the family's constants stands in for the model when the caller makes every move. */
#ifdef EA_MODEL_OUTPUT_COUNT
int ea_ask_model(void *arena, const uint32_t *observation)
{
    ea_model_output_t outputs[EA_MODEL_OUTPUT_COUNT];
    return ea_model_decide((const ea_model_input_t *)observation, outputs, arena);
}

void ea_pair_align(ea_pair *pair)
{
    ea_model_arena_t arena = {0};
    for (pair->query.reverse = false;; pair->query.reverse = true) {
        ea_job job = ea_pair_job(pair);
        if (ea_align(&pair->walker, &job, ea_ask_model, &arena) != EA_OTHER_STRAND)
            return;
    }
}
#endif
