/* The stack of open scopes. */
#include "layer/stack.h"

#include "base/text.h"

const gpulap_site submit_site = {.name = "", .category = "submit", .file = "", .flags = GPULAP_SITE_PINNED};
const gpulap_site label_site = {.name = "", .category = "label", .file = ""};
const gpulap_site pass_site = {.name = "", .category = "pass", .file = ""};
const gpulap_site draw_site = {.name = "", .category = "draw", .file = ""};
const gpulap_site dispatch_site = {.name = "", .category = "dispatch", .file = ""};

bool stack_push(struct stack *stack, const gpulap_site *site, const char *name) {
    const size_t length = gpulap_text_name_length(&layer_host, name), depth = stack->scopes.count;
    const size_t offset = stack->text.count = depth ? stack->scopes.items[depth - 1].name_end : 0;
    struct open_scope *scope = gpulap_array_reserve(&layer_host, &stack->text, offset + length + 1)
                                   ? gpulap_array_push(&layer_host, &stack->scopes)
                                   : NULL;
    if (!scope)
        return false;
    *scope = (struct open_scope){site, (uint32_t)offset, (uint32_t)(offset + length + 1), false};
    memcpy(stack->text.items + offset, name, length);
    stack->text.items[offset + length] = '\0';
    return true;
}

void stack_free(struct stack *stack) {
    gpulap_array_free(&layer_host, &stack->scopes);
    gpulap_array_free(&layer_host, &stack->text);
}
