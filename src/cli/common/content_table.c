/* Groups of device memory as a table or as JSON. */
#include "cli/common/content_table.h"

#include "analysis/common/unknown.h"
#include "cli/common/program.h"
#include "cli/common/terminal.h"

#include <inttypes.h>

static size_t count_shown(const struct memory_contents *contents, size_t most) {
    return most ? GPULAP_MIN(most, contents->groups.count) : contents->groups.count;
}

static void print_size(const char *sign, double bytes) {
    char *text = format_text("%s%s", sign, size_text(bytes).text);
    printf("%10s ", text);
    release(text);
}

static void print_group_name(const struct content_group *group) {
    const char *kind = content_kind_name(group->kind);
    if (group->is_name_of_memory)
        print(STYLE_PLAIN, " %-7s  (in %s)\n", kind, group->name);
    else if (group->kind == CONTENT_UNBOUND)
        printf(" %s\n", kind);
    else
        print(STYLE_PLAIN, " %-7s  %s\n", kind, *group->name ? group->name : "(unnamed)");
}

void print_groups(const struct memory_contents *contents, size_t most, const char *sign) {
    const struct content_group *groups = contents->groups.items;
    const size_t shown = count_shown(contents, most);
    bool has_aliases = false, has_heaps = false;
    double rest_bytes = 0;
    if (!shown)
        return;
    for (size_t i = 0; i < contents->groups.count; i++) {
        has_aliases |= i < shown && groups[i].aliased_bytes > 0;
        has_heaps |= groups[i].heap != groups[0].heap;
        rest_bytes += i < shown ? 0 : groups[i].size_bytes;
    }
    print(STYLE_DIM, "      size %s%s  count %s kind     name\n", *sign ? "" : "  share ",
          has_aliases ? "   aliased " : "", has_heaps ? " heap " : "");
    for (const struct content_group *group = groups; group != groups + shown; group++) {
        print_size(sign, group->size_bytes);
        if (!*sign)
            printf("%7s ", percent_text(group->size_bytes / contents->size_bytes).text);
        if (has_aliases)
            printf("%10s ", group->aliased_bytes > 0 ? size_text(group->aliased_bytes).text : "");
        printf(*sign ? "%+7" PRIi64 " " : "%7" PRIi64 " ", *sign == '-' ? -group->count : group->count);
        if (has_heaps)
            printf(group->heap < 0 ? "    - " : "%5d ", (int)group->heap);
        print_group_name(group);
    }
    if (shown < contents->groups.count)
        print(STYLE_DIM, "%s%s is in %" PRIu64 " more row%s.\n", sign, size_text(rest_bytes).text,
              (uint64_t)(contents->groups.count - shown), contents->groups.count - shown == 1 ? "" : "s");
    if (has_aliases)
        print(STYLE_DIM, "Aliased bytes are bound as well, but count in the size of what they overlap.\n");
}

void write_groups(struct json *json, const struct memory_contents *contents, size_t most) {
    const size_t shown = count_shown(contents, most);
    json_array(json, "groups");
    for (size_t i = 0; i < shown; i++) {
        const struct content_group *group = &contents->groups.items[i];
        json_object(json, NULL);
        json_name(json, "name", *group->name && !group->is_name_of_memory ? group->name : NULL);
        json_name(json, "memory_name", group->is_name_of_memory ? group->name : NULL);
        json_text(json, "kind", content_kind_name(group->kind));
        json_number(json, "heap", known(group->heap));
        json_number(json, "count", (double)group->count);
        json_number(json, "size_bytes", group->size_bytes);
        json_number(json, "aliased_bytes", group->aliased_bytes);
        json_end(json);
    }
    json_end(json);
    if (most)
        json_count(json, "groups_left_out", contents->groups.count - shown);
}
