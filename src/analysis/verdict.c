/* The plain sentences with which a report opens. */
#include "analysis/verdict.h"

#include "analysis/memory/summary.h"
#include "base/text.h"
#include "model/figure.h"

/* Takes over a sentence, which may be null. */
static void add_sentence(struct report_verdict *verdict, char *sentence) {
    if (sentence)
        *APPEND_TO(verdict->host, &verdict->sentences) = sentence;
}

/* Null where there is only one path, or none has a tenth of the GPU's time. */
static char *largest_scope_sentence(const struct analysis *analysis) {
    const gpulap_summary *summary = analysis->summary;
    if (summary->path_count < 2)
        return NULL;
    uint32_t *ranked = rank_paths(analysis, true);
    const gpulap_path *largest = &summary->paths[*ranked];
    const double share = share_of_frames(analysis, largest, largest->self_ns);
    char *path = path_text(analysis->host, summary, *ranked), shown[300];
    gpulap_copy_name_end(shown, sizeof shown, path);
    char *sentence = share >= 0.1
                         ? allocate_text(analysis->host, "The largest GPU scope is \"%s\", with %s of the GPU's time.",
                                         shown, percent_text(share).text)
                         : NULL;
    gpulap_free(analysis->host, path);
    gpulap_free(analysis->host, ranked);
    return sentence;
}

struct report_verdict reach_verdict(const struct analysis *analysis) {
    struct report_verdict verdict = {.host = analysis->host};
    const gpulap_pacing_summary *pacing = analysis->pacing_summary;
    if (hang_summary(&analysis->hang))
        add_sentence(&verdict, allocate_text(verdict.host, "%s", hang_summary(&analysis->hang)));
    for (uint32_t i = 0; i < pacing->sentence_count; i++)
        add_sentence(&verdict, add_debug_names(&analysis->pipelines, pacing->sentences[i]));
    add_sentence(&verdict, largest_scope_sentence(analysis));
    add_sentence(&verdict, describe_top_pipeline(&analysis->pipelines));
    add_sentence(&verdict, summarise_memory(&analysis->memory));
    return verdict;
}

void free_verdict(struct report_verdict *verdict) {
    for (size_t i = 0; i < verdict->sentences.count; i++)
        gpulap_free(verdict->host, verdict->sentences.items[i]);
    gpulap_array_free(verdict->host, &verdict->sentences);
}
