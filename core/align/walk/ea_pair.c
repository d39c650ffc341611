#include "ea_pair.h"

static void discard(void *context, const ea_run *runs, size_t count) { (void)context, (void)runs, (void)count; }

static ea_job job_for(ea_pair *pair, bool reverse, bool on_trial)
{
    ea_job job = {
        .target = {ea_text_read, &pair->target, pair->target.length},
        .query = {ea_text_read, &pair->query, pair->query.length},
        .sink = {on_trial ? discard : ea_cigar_write, &pair->cigar},
        .scoring = pair->scoring,
        .without = pair->without | (reverse ? EA_NO_STRAND_TEST : 0),
    };
    pair->query.reverse = reverse, pair->on_trial = on_trial;
    if (!on_trial)
        pair->cigar.length = 0, pair->cigar.overflowed = false;
    return job;
}

ea_job ea_pair_first_job(ea_pair *pair) { return job_for(pair, false, false); }

bool ea_pair_next_job(ea_pair *pair, ea_status status, ea_job *job)
{
    ea_totals *totals = &pair->walker.totals;
    if (status == EA_OTHER_STRAND || (pair->on_trial && totals->score > pair->forward.score_to_beat))
        return *job = job_for(pair, true, false), true;
    if (totals->score_to_beat != EA_UNBEATABLE)
        return pair->forward = *totals, *job = job_for(pair, true, true), true;
    if (pair->on_trial)
        *totals = pair->forward, pair->query.reverse = false;
    return false;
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
    ea_job job = ea_pair_first_job(pair);
    while (ea_pair_next_job(pair, ea_align(&pair->walker, &job, ea_ask_model, &arena), &job)) {
    }
}
#endif
