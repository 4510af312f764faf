/* Puts a summary and the causes of hitches into words. */
#include "pacing/sentences.h"

#include "base/text.h"
#include "model/figure.h"

#include <gpulap/cpu.h>

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define LEAST_OTHER_BOUND_SHARE 0.1 /* of the time, for another bound to be worth a mention */
#define LEAST_STALL_SHARE 0.1       /* of a frame, likewise for waits that count as the CPU's time */
#define BUSY_SIDE_SHARE 0.8         /* of a frame: if neither side reaches it, they take turns */

struct sentence {
    char *text;
    size_t size;
};

GPULAP_PRINTF(2) static void add_words(struct sentence sentence, const char *format, ...) {
    const size_t length = strlen(sentence.text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(sentence.text + length, sentence.size - length, format, arguments);
    va_end(arguments);
}

static struct figure time_figure(int64_t time_ns) {
    return duration_text((double)time_ns);
}

void gpulap_add_cause_text(gpulap_hitch *hitch, const gpulap_cause *cause, uint32_t other_count,
                           const gpulap_gap *gap) {
    static const char *const kinds[] = {
        [GPULAP_CAUSE_UNEXPLAINED] = "unexplained time outside every scope",
        [GPULAP_CAUSE_PIPELINE] = "pipeline creation",
        [GPULAP_CAUSE_ALLOCATION] = "allocation",
        [GPULAP_CAUSE_WAIT] = "wait",
        [GPULAP_CAUSE_PRESENT] = "wait for the display in",
        [GPULAP_CAUSE_CPU_SCOPE] = "CPU scope",
        [GPULAP_CAUSE_GPU_SCOPE] = "GPU scope",
    };
    static const char more[] = ", " GPULAP_ELLIPSIS;
    const struct sentence text = {hitch->text, sizeof hitch->text - strlen(more)};
    const size_t length = strlen(hitch->text);
    if (length && hitch->text[length - 1] != ')') /* an earlier cause did not fit */
        return;
    add_words(text, "%s%s", *hitch->text ? ", " : "", kinds[cause->kind]);
    if (cause->kind != GPULAP_CAUSE_UNEXPLAINED)
        add_words(text, " \"%s\"", cause->name);
    if (other_count)
        add_words(text, " and %" PRIu32 " more", other_count);
    if (cause->frame_id != hitch->frame.id)
        add_words(text, " of frame %" PRIu64, cause->frame_id);
    if (gap)
        add_words(text, " with %s %s", gap->queue, gap->text);
    add_words(text, " (+%s)", time_figure(cause->excess_ns).text);
    if (length && strlen(hitch->text) == text.size - 1)
        memcpy(hitch->text + length, more, sizeof more);
}

static const char *frame_noun(const gpulap_pacing_summary *summary) {
    return summary->frames_are_submits ? "submit" : "frame";
}

static void say_frame_time(struct sentence text, const gpulap_pacing_summary *summary) {
    const gpulap_timing *time = &summary->frame_time;
    if (summary->frames_are_submits) {
        add_words(text, "A submit comes every %s on average.", time_figure(time->mean_ns).text);
        return;
    }
    add_words(text, "Frames take %s on average: %.1f FPS, with a 1%% low of %.1f FPS and ",
              time_figure(time->mean_ns).text, summary->fps, summary->low_fps);
    if (summary->stutter_count)
        add_words(text, "%" PRIu64 " stutter%s", summary->stutter_count, summary->stutter_count == 1 ? "" : "s");
    else
        add_words(text, "no stutter");
    add_words(text, " in %" PRIu64 " frame%s.", time->frame_count, time->frame_count == 1 ? "" : "s");
}

static void say_unknown_bound(struct sentence text, const gpulap_pacing_summary *summary, bool has_waits) {
    if (summary->gpu_ns == GPULAP_UNKNOWN && has_waits) {
        add_words(text, "The bound is unknown, since the GPU's times are missing from most frames.");
        return;
    }
    add_words(text, "The bound is unknown");
    if (summary->gpu_ns != GPULAP_UNKNOWN)
        add_words(text, ": the GPU is busy for only %s of each %s, so it is the CPU or the display",
                  time_figure(summary->gpu_ns).text, time_figure(summary->duration_ns).text);
    add_words(text, ". To tell, use the automatic way or the layer, or put CPU scopes of the categories "
                    "\"" GPULAP_CATEGORY_GPU_WAIT "\" and \"" GPULAP_CATEGORY_PRESENT "\" around those calls.");
}

static void say_side(struct sentence text, const gpulap_pacing_summary *summary, const char *side, int64_t time_ns) {
    if (time_ns == GPULAP_UNKNOWN)
        add_words(text, " The %s's headroom is unknown.", side);
    else
        add_words(text, " The %s works for %s and has %s to spare.", side, time_figure(time_ns).text,
                  time_figure(GPULAP_MAX(summary->duration_ns - time_ns, 0)).text);
}

static void say_bound(struct sentence text, const gpulap_pacing_summary *summary,
                      const struct pacing_findings *findings) {
    static const char *const sides[GPULAP_BOUND_COUNT] = {"", "CPU", "GPU", "display"};
    const gpulap_bound bound = summary->bound;
    const int64_t own_ns = bound == GPULAP_BOUND_CPU   ? summary->cpu_ns
                           : bound == GPULAP_BOUND_GPU ? summary->gpu_ns
                                                       : summary->present_ns;
    add_words(text, "Bound by the %s for %.0f%% of the time", sides[bound], 100 * summary->bound_shares[bound]);
    bool has_others = false;
    for (gpulap_bound other = GPULAP_BOUND_CPU; other < GPULAP_BOUND_COUNT; other++) {
        if (other == bound || summary->bound_shares[other] < LEAST_OTHER_BOUND_SHARE)
            continue;
        add_words(text, "%sby the %s for %.0f%%", has_others ? ", " : " (", sides[other],
                  100 * summary->bound_shares[other]);
        has_others = true;
    }
    if (has_others)
        add_words(text, ")");
    if (findings->sets_stutters_aside)
        add_words(text, ", stutters aside");
    if (own_ns != GPULAP_UNKNOWN)
        add_words(text, ": %s %s of each %s",
                  bound == GPULAP_BOUND_PRESENT ? "vsync or presenting takes" : "it works for",
                  time_figure(own_ns).text, time_figure(summary->duration_ns).text);
    add_words(text, ".");
    if (bound != GPULAP_BOUND_CPU)
        say_side(text, summary, "CPU", summary->cpu_ns);
    if (bound != GPULAP_BOUND_GPU)
        say_side(text, summary, "GPU", summary->gpu_ns);
    if ((double)findings->stall_ns >= LEAST_STALL_SHARE * (double)summary->duration_ns)
        add_words(text, " Of the CPU's time, %s is in waits for the GPU while no queue works.",
                  time_figure(findings->stall_ns).text);
    const double busy_ns = BUSY_SIDE_SHARE * (double)summary->duration_ns;
    if (bound != GPULAP_BOUND_PRESENT && (double)own_ns < busy_ns && summary->cpu_ns >= 0 && summary->gpu_ns >= 0)
        add_words(text, " Each waits for the other; more work in flight would let them overlap.");
}

static void say_hitches(struct sentence text, const gpulap_pacing_summary *summary) {
    const gpulap_hitch *worst = summary->hitches;
    if (summary->hitch_count == 1)
        add_words(text, "The one hitch");
    else
        add_words(text, "The worst of %" PRIu64 " hitches", summary->hitch_count);
    add_words(text, " is %s %" PRIu64 ", %s against the usual %s: %s.", frame_noun(summary), worst->frame.id,
              time_figure(worst->frame.duration_ns).text, time_figure(worst->frame.usual_ns).text, worst->text);
    if (worst->causes[0].kind == GPULAP_CAUSE_UNEXPLAINED)
        add_words(text, " CPU scopes around the program's own work would name it.");
}

static struct sentence begin_sentence(gpulap_pacing_summary *summary, struct pacing_sentences *sentences) {
    char *text = sentences->texts[summary->sentence_count];
    sentences->list[summary->sentence_count++] = text;
    *text = '\0';
    return (struct sentence){text, sizeof *sentences->texts};
}

void gpulap_write_pacing_sentences(gpulap_pacing_summary *summary, const struct pacing_findings *findings,
                                   struct pacing_sentences *sentences) {
    summary->sentences = sentences->list;
    if (!summary->frame_time.frame_count)
        return;
    say_frame_time(begin_sentence(summary, sentences), summary);
    if (summary->bound == GPULAP_BOUND_UNKNOWN)
        say_unknown_bound(begin_sentence(summary, sentences), summary, findings->has_waits);
    else
        say_bound(begin_sentence(summary, sentences), summary, findings);
    const gpulap_gap *main_gap = &findings->main_gap;
    if (main_gap->total_ns)
        add_words(begin_sentence(summary, sentences), "The queue \"%s\" is idle for %s a %s, %s.", main_gap->queue,
                  time_figure(main_gap->per_frame_ns).text, frame_noun(summary), main_gap->text);
    if (summary->listed_hitch_count)
        say_hitches(begin_sentence(summary, sentences), summary);
}
