/* Shows quality.py what the mapper's quality is made of. */
#include "reads.inc"

const int rival_terms = EA_RIVAL_TERMS, quality_terms = EA_QUALITY_TERMS;

/* Returns whether the read has a primary mapping that leads its rivals, and if so gives its terms. */
int primary_terms(const void *reference, const settings *chosen, const char *letters, uint32_t length,
                  int32_t terms[EA_QUALITY_TERMS])
{
    batch all = {0};
    bool leads = !map_reads(&all, reference, chosen, letters, &length, 1, NULL) && all.results.size;
    if (leads) {
        const ea_evidence *evidence = &((const ea_mapping *)all.mappings.start)->evidence;
        leads = evidence->merit > evidence->rival_merit;
        ea_quality_terms(evidence, scoring_of(chosen), terms);
    }
    free_batch(&all);
    return leads;
}
