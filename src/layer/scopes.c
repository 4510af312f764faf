/* Keeps a buffer's recorder in step with its stack of scopes. */
#include "layer/scopes.h"

static gpulap_recorder *get_recorder(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    if (!now->has_scopes) {
        now->has_scopes = true;
        if (now->pass.is_suspended)
            now->options.flags |= GPULAP_COMMANDS_RESUMING;
        now->recorder = gpulap_begin_reusable(buffer->device->profiler, buffer->handle, &now->options);
    }
    return now->recorder;
}

static void pay_end(struct recording *now) {
    if (now->owes_end)
        gpulap_end(now->recorder);
    now->has_stamped |= now->owes_end;
    now->owes_end = false;
}

/* Draws go straight to the driver unless they are timed, so within a pass an end cannot wait. */
static void owe_end(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    pay_end(now);
    now->owes_end = true;
    if ((now->pass.is_inside && !buffer->device->times_draws) ||
        atomic_load_explicit(&buffer->device->has_unseen_work, memory_order_relaxed))
        pay_end(now);
}

static void begin_scope(struct buffer *buffer, const gpulap_site *site, const char *name) {
    (buffer->now.owes_end ? gpulap_next_named_at : gpulap_begin_named_at)(get_recorder(buffer), site, name);
    buffer->now.owes_end = false;
    buffer->now.has_stamped = true;
}

static void show_waiting(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    for (; now->owes_carried && !now->shown; now->owes_carried--) {
        pay_end(now);
        gpulap_end_carried(get_recorder(buffer));
        now->has_stamped = true;
    }
    for (; now->shown < buffer->stack.scopes.count; now->shown++)
        begin_scope(buffer, buffer->stack.scopes.items[now->shown].site, stack_name(&buffer->stack, now->shown));
}

static void show_if_allowed(struct buffer *buffer) {
    if (buffer->now.has_work && !buffer->now.pass.is_suspended)
        show_waiting(buffer);
}

static void end_shown_above(struct buffer *buffer, size_t depth) {
    for (; buffer->now.shown > depth; buffer->now.shown--)
        owe_end(buffer);
}

static void take_stamps(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    if (now->has_stamped && gpulap_pass_is_outside(&now->pass))
        take_stamps_now(buffer->device, buffer->handle);
    now->has_stamped = false;
}

static void catch_up(struct buffer *buffer) {
    buffer->now.has_work = true;
    show_waiting(buffer);
    pay_end(&buffer->now);
}

void scopes_before_work(struct buffer *buffer) {
    catch_up(buffer);
    take_stamps(buffer);
}

/* ---- Labels and commands ---- */

void scopes_begin_label(struct buffer *buffer, const char *name) {
    if (buffer->now.lost_labels || !stack_push(&buffer->stack, &label_site, name))
        buffer->now.lost_labels++;
    show_if_allowed(buffer);
}

void scopes_end_label(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    struct open_scope *scopes = buffer->stack.scopes.items;
    size_t depth = buffer->stack.scopes.count;
    while (depth && (scopes[depth - 1].site != &label_site || scopes[depth - 1].is_over))
        depth--;
    if (now->lost_labels) {
        now->lost_labels--;
    } else if (depth && depth == buffer->stack.scopes.count) {
        end_shown_above(buffer, --buffer->stack.scopes.count);
    } else if (depth) {
        scopes[depth - 1].is_over = true;
    } else if (!buffer->is_secondary) {
        now->ends_carried++;
        now->owes_carried++;
        show_if_allowed(buffer);
    }
}

void scopes_begin_command(struct buffer *buffer, const gpulap_site *site, const char *name) {
    buffer->now.has_work = true;
    show_waiting(buffer);
    begin_scope(buffer, site, name);
    take_stamps(buffer);
}

void scopes_end_command(struct buffer *buffer) {
    owe_end(buffer);
}

/* ---- Render passes ----
 * A pass is timed from outside, which is right on a tiler too, except where it resumes or suspends. */

static void note_resuming(struct recording *now) {
    if (!now->has_work)
        now->has_work = now->begins_resumed = now->pass.is_suspended = true;
}

/* The recorder need not know of an ordinary pass, and is faster if it does not. */
static void declare_pass(struct buffer *buffer, uint32_t view_mask, uint32_t flags) {
    buffer->now.is_declared |= view_mask || flags;
    if (buffer->now.is_declared)
        gpulap_begin_pass(get_recorder(buffer), view_mask, flags);
    gpulap_pass_begin(&buffer->now.pass, view_mask, flags);
}

void scopes_before_pass(struct buffer *buffer, const char *name, uint32_t view_mask, uint32_t flags) {
    struct recording *now = &buffer->now;
    (void)stack_push(&buffer->stack, &pass_site, name);
    if (flags & VK_RENDERING_RESUMING_BIT)
        note_resuming(now);
    else
        catch_up(buffer);
    declare_pass(buffer, view_mask, flags);
}

void scopes_inside_pass(struct buffer *buffer) {
    catch_up(buffer);
}

void scopes_before_subpass(struct buffer *buffer, uint32_t view_mask, uint32_t flags) {
    pay_end(&buffer->now);
    declare_pass(buffer, view_mask, flags);
}

/* Ends the pass's scope, and the labels around it that ended inside it. Those that began inside it and are still open
 * end too, and wait to begin again. */
static void end_pass_scope(struct buffer *buffer) {
    struct open_scope *scopes = buffer->stack.scopes.items;
    size_t kept = 0;
    for (size_t i = 0; i < buffer->stack.scopes.count; i++) {
        if (scopes[i].is_over || scopes[i].site == &pass_site)
            end_shown_above(buffer, kept);
        else
            scopes[kept++] = scopes[i];
    }
    buffer->stack.scopes.count = kept;
}

void scopes_before_pass_end(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    if (now->pass.will_suspend)
        end_pass_scope(buffer);
    pay_end(now);
    if (now->is_declared)
        gpulap_end_pass(now->recorder);
    now->is_declared = false;
}

void scopes_after_pass_end(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    gpulap_pass_end(&now->pass);
    end_pass_scope(buffer);
    show_if_allowed(buffer);
}

/* ---- Secondaries ---- */

/* Tells the recorder that secondaries have suspended a pass, or have resumed and ended one. */
static void follow_secondary(struct recording *now, bool is_suspended) {
    if (!gpulap_pass_follow_secondary(&now->pass, is_suspended))
        return;
    gpulap_begin_pass(now->recorder, 0, GPULAP_PASS_SECONDARIES | (is_suspended ? GPULAP_PASS_SUSPENDING : 0));
    gpulap_end_pass(now->recorder);
}

void scopes_before_secondaries(struct buffer *buffer, uint32_t count, const VkCommandBuffer *secondaries) {
    struct recording *now = &buffer->now;
    const struct recording *last_with_work = NULL;
    bool have_scopes = false;
    for (uint32_t i = 0; i < count; i++) {
        struct recording *secondary = &find_buffer(secondaries[i])->now;
        atomic_fetch_add(&secondary->runs, 1);
        have_scopes |= secondary->has_scopes;
        if (!last_with_work && secondary->begins_resumed)
            note_resuming(now);
        if (secondary->has_work)
            last_with_work = secondary;
    }
    if (!last_with_work)
        return;
    scopes_before_work(buffer);
    if (have_scopes)
        gpulap_execute_commands(buffer->device->profiler, get_recorder(buffer), count, secondaries);
    follow_secondary(now, last_with_work->pass.is_suspended);
}

void scopes_finish(struct buffer *buffer) {
    struct recording *now = &buffer->now;
    if (!now->has_work)
        return;
    show_waiting(buffer);
    if (buffer->is_secondary)
        end_shown_above(buffer, 0);
    pay_end(now);
    take_stamps(buffer);
    gpulap_carry_scopes(now->recorder);
    gpulap_end_commands(now->recorder);
    now->recorder = NULL;
}
