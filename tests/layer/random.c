/* Seeded programs that mix labels, passes, suspension, multiview and secondaries across buffers and submits. */
#include "rig.h"

#define BATCHES 60
#define BUFFERS_A_BATCH 4
#define STEPS_A_BUFFER 12
#define MOST_OPEN_LABELS 4

struct program {
    unsigned seed;
    bool may_suspend;
    bool is_suspended;
    uint32_t view_mask; /* of the last pass */
    int open_labels;
    int passes;
};

static bool one_in(struct program *program, int count) {
    return rand_r(&program->seed) / 256 % count == 0;
}

/* Mesa crashes on a label that begins after its buffer has ended one of an earlier buffer. `own` counts the others. */
static void change_labels(struct program *program, VkCommandBuffer commands, int *own, bool is_secondary) {
    while (one_in(program, 2)) {
        if (one_in(program, 2) && *own >= 0 && program->open_labels < MOST_OPEN_LABELS) {
            begin_label(commands, "l");
            program->open_labels++;
            ++*own;
        } else if (*own > 0 || (!is_secondary && program->open_labels && one_in(program, 3))) {
            end_label(commands);
            program->open_labels--;
            --*own;
        }
    }
}

static void record_pass(struct program *program, VkCommandBuffer commands, int *own, bool is_secondary,
                        bool may_suspend) {
    if (!program->is_suspended)
        program->view_mask = one_in(program, 3) ? 0x5 : 0;
    const bool suspends = may_suspend && one_in(program, 2);
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .flags = (program->is_suspended ? VK_RENDERING_RESUMING_BIT : 0u) |
                                           (suspends ? VK_RENDERING_SUSPENDING_BIT : 0u),
                                  .renderArea.extent = {1, 1},
                                  .layerCount = 1,
                                  .viewMask = program->view_mask};
    vkCmdBeginRendering(commands, &info);
    change_labels(program, commands, own, is_secondary);
    vkCmdEndRendering(commands);
    program->is_suspended = suspends;
    program->passes++;
}

static VkCommandBuffer record_buffer(struct program *program, bool is_secondary, bool is_last) {
    VkCommandBuffer commands = is_secondary ? begin_secondary(NULL) : begin_primary(0);
    const int passes_before = program->passes;
    int own = 0;
    for (int step = 0; step < STEPS_A_BUFFER && !one_in(program, 4); step++) {
        change_labels(program, commands, &own, is_secondary);
        /* Validation 1.3.239 takes a secondary that resumes a pass for the first pass of its primary. */
        const bool may_execute = !is_secondary && (!program->is_suspended || program->passes == passes_before);
        if (may_execute && one_in(program, 4))
            vkCmdExecuteCommands(commands, 1, &(VkCommandBuffer){record_buffer(program, true, false)});
        else if (program->is_suspended || one_in(program, 2))
            record_pass(program, commands, &own, is_secondary, program->may_suspend);
        else
            work(commands);
    }
    if (is_last && program->is_suspended)
        record_pass(program, commands, &own, is_secondary, false);
    change_labels(program, commands, &own, is_secondary);
    for (; is_secondary && own; own--, program->open_labels--)
        end_label(commands);
    return end(commands);
}

struct tally {
    int frames, timed_submits, timed_passes, unsupported_labels, others_untimed;
};

static void tally_frame(void *user, const gpulap_frame *frame) {
    struct tally *tally = user;
    tally->frames++;
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        const char *category = scope->site->category;
        assert_int_equal(scope->depth == 0, strcmp(category, "submit") == 0);
        if (scope->status == GPULAP_STATUS_TIMED) {
            tally->timed_submits += scope->depth == 0;
            tally->timed_passes += strcmp(category, "pass") == 0;
        } else if (scope->status == GPULAP_STATUS_UNSUPPORTED && strcmp(category, "label") == 0) {
            tally->unsupported_labels++;
        } else {
            tally->others_untimed++;
        }
    }
}

static struct tally run_program(struct program program) {
    open_device();
    for (int batch = 0; batch < BATCHES; batch++) {
        VkCommandBuffer buffers[BUFFERS_A_BATCH + 1] = {0};
        for (int i = 0; i < BUFFERS_A_BATCH; i++)
            buffers[i] = record_buffer(&program, false, i + 1 == BUFFERS_A_BATCH);
        run(buffers);
    }
    finish();
    struct tally tally = {0};
    assert_int_equal(gpulap_replay(OUTPUT, &(gpulap_sink){.user = &tally, .frame = tally_frame}, NULL), GPULAP_OK);
    assert_string_equal(printed(), "");
    assert_int_equal(tally.frames, BATCHES);
    assert_int_equal(tally.timed_submits, BATCHES);
    assert_int_equal(tally.timed_passes, program.passes);
    assert_int_equal(tally.others_untimed, 0);
    return tally;
}

static void without_suspension_every_scope_is_timed(void) {
    assert_int_equal(run_program((struct program){.seed = 1}).unsupported_labels, 0);
}

static void with_suspension_every_scope_is_timed_too(void) {
    setenv("GPULAP_DRAWS", "1", 1);
    assert_int_equal(run_program((struct program){.seed = 2, .may_suspend = true}).unsupported_labels, 0);
}

int run_random_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(without_suspension_every_scope_is_timed),
        LAYER_TEST(with_suspension_every_scope_is_timed_too),
    };
    return cmocka_run_group_tests_name("random", tests, NULL, NULL);
}
