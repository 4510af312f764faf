/* A random recording as data: made from the seed, then recorded through gpulap and walked by the model. */
#ifndef TESTS_MODEL_SCRIPT_H
#define TESTS_MODEL_SCRIPT_H

#include "mock/fixture.h"

/* A scope is known by its site, and a site is used at most once in a frame. Each reusable recording has its own. */
#define SITE_COUNT 16384
#define REUSABLE_COUNT 3
#define SITES_PER_REUSABLE 256
#define MAX_SCRIPT_DEPTH 8
extern gpulap_site sites[SITE_COUNT];

#define VIEW_MASK_COUNT 7
extern const uint32_t view_masks[VIEW_MASK_COUNT];

/* A number below `limit`, and a chance in a hundred. */
uint32_t roll(uint64_t *random, uint32_t limit);
bool chance(uint64_t *random, uint32_t percent);

enum step_kind {
    STEP_BEGIN, /* `number` is the site, and `flags` whether the name is made at run time */
    STEP_NEXT,
    STEP_END,
    STEP_WORK, /* `number` is ticks, and `flags` shader invocations */
    STEP_DRAW, /* the same inside a pass, with vertices */
    STEP_VALUE,
    STEP_COUNT,
    STEP_BEGIN_PASS, /* `number` is the view mask, and `flags` VkRenderingFlags */
    STEP_END_PASS,
    STEP_EXECUTE,
    STEP_RESOLVE,
    STEP_OFFER_AS_PARENT, /* `number` is the open scope's site */
    STEP_CARRY,
    STEP_END_CARRIED
};

struct step {
    enum step_kind kind;
    uint32_t number;
    uint32_t flags;
    struct script *secondary;
    uint32_t tag; /* of work, for mock_tag; 0 for none */
};

struct script {
    /* What is asked of it. */
    gpulap_commands_options options;
    uint32_t family;
    uint32_t slot; /* see way.h */
    bool is_reusable;
    bool begins_with_scope;
    bool has_no_passes;
    bool has_barriers; /* between any two steps, which needs the above */
    bool ends_suspended;
    bool ends_with_resolve;
    uint32_t ends_carried;
    uint32_t carries;
    uint32_t length;
    struct script *guest; /* a reusable secondary to execute once */

    ARRAY(struct step) steps;
    uint32_t offered_site; /* 0 if it offers no parent */

    /* What recording it gave. */
    struct recording recording;
    gpulap_scope_ref offered;
    bool recorded_while_off;
};

/* Tells the mock what goes before a step: its tag, or a barrier. */
void script_before_step(const struct script *script, const struct step *step);

/* Fills in the steps, with sites from *next_site on. */
void script_generate(struct script *script, uint64_t *random, uint32_t *next_site);

/* Frees its steps and its secondaries. */
void script_free(struct script *script);

/* Shows the first steps, on one line. */
void script_print(const struct script *script);

void name_of_site(uint32_t site, char name[32]);

#endif
