/* Makes random recordings that are valid Vulkan and valid gpulap. */
#include "model/script.h"

#include <stdio.h>
#include <stdlib.h>

#define SECONDARIES VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT
#define CONTINUES VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT

gpulap_site sites[SITE_COUNT];
const uint32_t view_masks[VIEW_MASK_COUNT] = {0, 0, 0, 0x1, 0x3, 0x3f, 0x80000011u};

uint32_t roll(uint64_t *random, uint32_t limit) {
    *random = *random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((*random >> 32) * limit >> 32);
}

bool chance(uint64_t *random, uint32_t percent) {
    return roll(random, 100) < percent;
}

void name_of_site(uint32_t site, char name[32]) {
    (void)snprintf(name, 32, "scope %.*s%u", (int)(site % 13), "-------------", site);
}

struct author {
    struct script *script;
    uint64_t *random;
    uint32_t *next_site;
    uint32_t depth;
    struct {
        uint32_t site;
        bool counts;
    } open[MAX_SCRIPT_DEPTH + 1];
    bool in_pass, in_gap, has_guest;
    uint32_t view_mask, pass_flags;
};

static void add(struct author *author, struct step step) {
    *array_push(&author->script->steps) = step;
}

static void add_plain(struct author *author, enum step_kind kind) {
    add(author, (struct step){.kind = kind});
}

static void add_begin(struct author *author, enum step_kind kind) {
    author->depth += kind == STEP_BEGIN;
    author->open[author->depth].site = (*author->next_site)++;
    author->open[author->depth].counts = false;
    add(author, (struct step){kind, author->open[author->depth].site, chance(author->random, 30), .secondary = NULL});
}

static void add_work(struct author *author) {
    const enum step_kind kind = author->in_pass || author->script->options.usage & CONTINUES ? STEP_DRAW : STEP_WORK;
    if (!author->in_gap && !(author->pass_flags & SECONDARIES))
        add(author, (struct step){kind, 1 + roll(author->random, 2000), roll(author->random, 100), .secondary = NULL});
}

static void begin_pass(struct author *author, uint32_t flags) {
    author->view_mask = view_masks[roll(author->random, COUNT_OF(view_masks))];
    author->pass_flags = flags | (author->in_gap ? VK_RENDERING_RESUMING_BIT : 0);
    author->in_pass = true;
    author->in_gap = false;
    add(author, (struct step){STEP_BEGIN_PASS, author->view_mask, author->pass_flags, .secondary = NULL});
}

static void end_pass(struct author *author) {
    add_work(author);
    add_plain(author, STEP_END_PASS);
    author->in_gap = author->pass_flags & VK_RENDERING_SUSPENDING_BIT;
    author->in_pass = false;
    author->pass_flags = author->view_mask = 0;
}

static void leave_passes(struct author *author) {
    if (author->in_pass)
        end_pass(author);
    if (author->in_gap) {
        begin_pass(author, 0);
        end_pass(author);
    }
}

static void add_secondary(struct author *author) {
    const struct script *primary = author->script;
    struct script *secondary = calloc(1, sizeof *secondary);
    if (!secondary)
        abort();
    *secondary = (struct script){
        .options = {.queue = primary->options.queue,
                    .flags = GPULAP_COMMANDS_SECONDARY | (primary->options.flags & GPULAP_COMMANDS_UNTIMED),
                    .usage = (author->in_pass ? CONTINUES : 0) | primary->options.usage,
                    .view_mask = author->view_mask},
        .family = primary->family,
        .slot = primary->slot,
        .is_reusable = primary->is_reusable,
        .has_barriers = primary->has_barriers,
        .length = roll(author->random, 8),
    };
    script_generate(secondary, author->random, author->next_site);
    add(author, (struct step){.kind = STEP_EXECUTE, .secondary = secondary});
}

static void add_random_step(struct author *author) {
    struct script *script = author->script;
    const bool is_primary = !(script->options.flags & GPULAP_COMMANDS_SECONDARY);
    const bool is_graphics = script->family == MOCK_GRAPHICS || script->family == MOCK_NO_TIMESTAMPS;
    const bool is_outside = !author->in_pass && !author->in_gap && !(script->options.usage & CONTINUES);
    const uint32_t choice = roll(author->random, 100), site = author->open[author->depth].site;
    if (choice < 25 && author->depth < MAX_SCRIPT_DEPTH) {
        add_begin(author, STEP_BEGIN);
    } else if (choice < 35) {
        add_begin(author, author->depth ? STEP_NEXT : STEP_BEGIN);
    } else if (choice < 55 && author->depth) {
        add_plain(author, STEP_END);
        author->depth--;
    } else if (choice < 74) {
        add_work(author);
    } else if (choice < 77 && author->depth) {
        add(author, (struct step){.kind = STEP_VALUE, .number = roll(author->random, 1000)});
    } else if (choice < 81 && author->depth && !author->open[author->depth].counts) {
        add_plain(author, STEP_COUNT);
        author->open[author->depth].counts = true;
    } else if (choice < 89 && author->in_pass) {
        end_pass(author);
    } else if (choice < 89 && is_primary && is_graphics && !script->has_no_passes) {
        begin_pass(author, chance(author->random, 30)   ? SECONDARIES
                           : chance(author->random, 25) ? VK_RENDERING_SUSPENDING_BIT
                                                        : 0);
    } else if (choice < 95 && is_outside && script->guest && !author->has_guest) {
        add(author, (struct step){.kind = STEP_EXECUTE, .secondary = script->guest});
        author->has_guest = true;
    } else if (choice < 95 && is_primary && (is_outside || author->pass_flags & SECONDARIES)) {
        add_secondary(author);
    } else if (choice < 97 && is_outside) {
        add_plain(author, STEP_RESOLVE);
    } else if (author->depth && !script->is_reusable && !script->offered_site) {
        add(author, (struct step){.kind = STEP_OFFER_AS_PARENT, .number = site});
        script->offered_site = site;
    }
}

void script_generate(struct script *script, uint64_t *random, uint32_t *next_site) {
    struct author author = {script, random, next_site, .in_gap = script->options.flags & GPULAP_COMMANDS_RESUMING};
    if (script->begins_with_scope) {
        add_begin(&author, STEP_BEGIN);
        add_work(&author);
    }
    for (uint32_t part = 0; part <= script->ends_carried; part++) {
        if (part) {
            leave_passes(&author);
            add_plain(&author, STEP_END_CARRIED);
        }
        for (uint32_t i = 0; i < script->length && *next_site < SITE_COUNT - 1000; i++)
            add_random_step(&author);
        for (; author.depth; author.depth--)
            add_plain(&author, STEP_END);
    }
    leave_passes(&author);
    for (uint32_t i = 0; i < script->carries; i++) {
        add_begin(&author, STEP_BEGIN);
        add_work(&author);
    }
    if (script->ends_with_resolve)
        add_plain(&author, STEP_RESOLVE);
    if (script->ends_suspended) {
        begin_pass(&author, VK_RENDERING_SUSPENDING_BIT);
        end_pass(&author);
    }
    if (script->carries)
        add_plain(&author, STEP_CARRY);
}

void script_before_step(const struct script *script, const struct step *step) {
    mock_tag(script->recording.commands, step->tag);
    if (script->has_barriers && step->kind != STEP_CARRY)
        mock_barrier(script->recording.commands);
}

void script_print(const struct script *script) {
    static const char *const names[] = {"begin", "next",     "end",     "work",    "draw",  "value", "count",
                                        "pass",  "end-pass", "execute", "resolve", "offer", "carry", "end-carried"};
    print_error(" {");
    for (size_t i = 0; i < MIN(script->steps.count, 100); i++) {
        const struct step *step = &script->steps.items[i];
        print_error(step->kind == STEP_BEGIN_PASS ? " %s %#x/%u"
                    : step->number                ? " %s %u"
                                                  : " %s",
                    names[step->kind], step->number, step->flags);
        if (step->secondary)
            script_print(step->secondary);
    }
    print_error(" }");
}

void script_free(struct script *script) {
    for (size_t i = 0; i < script->steps.count; i++) {
        struct script *secondary = script->steps.items[i].secondary;
        if (secondary && secondary != script->guest) {
            script_free(secondary);
            free(secondary);
        }
    }
    array_free(&script->steps);
    *script = (struct script){0};
}
