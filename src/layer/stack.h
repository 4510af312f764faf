/* A stack of open scopes, with copies of their names. */
#ifndef GPULAP_LAYER_STACK_H
#define GPULAP_LAYER_STACK_H

#include "layer/layer.h"

/* Their categories tell the kinds of scope apart. */
extern const gpulap_site submit_site, label_site, pass_site, draw_site, dispatch_site;

struct open_scope {
    const gpulap_site *site;
    uint32_t name_offset, name_end;
    bool is_over; /* it has ended, but must wait for a render pass that began inside it */
};

/* Zero is empty. */
struct stack {
    GPULAP_ARRAY(struct open_scope) scopes;
    GPULAP_ARRAY(char) text;
};

/* False if memory ran out. */
bool stack_push(struct stack *stack, const gpulap_site *site, const char *name);
void stack_free(struct stack *stack);

static inline const char *stack_name(const struct stack *stack, size_t index) {
    return stack->text.items + stack->scopes.items[index].name_offset;
}

#endif
