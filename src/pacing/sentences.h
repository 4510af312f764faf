/* Puts a summary and the causes of hitches into words. */
#ifndef GPULAP_PACING_SENTENCES_H
#define GPULAP_PACING_SENTENCES_H

#include <gpulap/pacing.h>

#define MAX_PACING_SENTENCES 4

struct pacing_sentences {
    const char *list[MAX_PACING_SENTENCES];
    char texts[MAX_PACING_SENTENCES][800];
};

/* What the sentences say beyond the summary's figures. */
struct pacing_findings {
    bool has_waits;
    bool sets_stutters_aside; /* there are some, which the bound and `main_gap` leave out */
    int64_t stall_ns;         /* of the summary's `cpu_ns`, in waits for the GPU while no queue worked */
    gpulap_gap main_gap;      /* the one that matters most; zero if none does */
};

/* Sets the summary's sentences, which point into `sentences`. */
void gpulap_write_pacing_sentences(gpulap_pacing_summary *summary, const struct pacing_findings *findings,
                                   struct pacing_sentences *sentences);

/* Appends a cause to the hitch's text. It stands for `other_count` more calls, and `gap`, which may be null, is what a
 * queue did meanwhile. */
void gpulap_add_cause_text(gpulap_hitch *hitch, const gpulap_cause *cause, uint32_t other_count, const gpulap_gap *gap);

#endif
