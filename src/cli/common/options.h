/* The command line: one table gives both the parser and the help. */
#ifndef GPULAP_CLI_OPTIONS_H
#define GPULAP_CLI_OPTIONS_H

#include "analysis/common/frame_range.h"
#include "analysis/tags/tag_history.h"
#include "cli/common/program.h"

/* Stores the value that `text` spells. Returns null, or what was expected instead. */
typedef const char *option_reader(const char *text, void *value);

struct option {
    const char *name;       /* without its dashes; null ends a table */
    const char *value_name; /* null for a switch, whose `value` is a bool */
    option_reader *read;
    void *value;
    const char *help;
    char letter;
};

struct usage {
    const char *command;
    const char *operands; /* as the help shows them */
    const char *about;
    const char *examples;
    size_t operand_count;
    bool takes_more;       /* operands, after those that it needs */
    const char *separator; /* a word that looks like an option and stays among the operands, or null */
    bool runs_program;     /* the first operand ends the options, and any number follow */
};

/* Reads the options, and leaves the operands in `arguments`. Exits after --help or a mistake, such as a second
 * value for an option that holds one. A table has at most 64 options. */
void read_options(const struct usage *usage, const struct option *options, char **arguments);

/* Says what is wrong with the command line and where the help is, and exits. */
GPULAP_PRINTF(2) _Noreturn void refuse_usage(const struct usage *usage, const char *format, ...);

/* For the old capture and the new. If only one is given, it holds for both. */
struct frame_ranges {
    struct frame_range sides[2];
    size_t given;
};

/* One of the two is NAN. */
struct memory_rise {
    double fraction, bytes;
};

typedef GPULAP_ARRAY(const char *) path_list;

option_reader read_path;         /* const char * */
option_reader read_paths;        /* path_list, for an option that may be repeated */
option_reader read_tags;         /* tag_conditions, from KEY=VALUE; likewise */
option_reader read_keys;         /* tag_conditions without values; likewise */
option_reader read_count;        /* uint32_t */
option_reader read_percent;      /* double, as a fraction */
option_reader read_memory_rise;  /* struct memory_rise */
option_reader read_frame_range;  /* struct frame_range */
option_reader read_frame_ranges; /* struct frame_ranges, for an option that may be given twice */

/* The options that several commands take. */
#define JSON_OPTION(json) \
    { "json", NULL, NULL, json, "print JSON instead of text", 0 }
#define FRAMES_OPTION(range) \
    { "frames", "FIRST:LAST", read_frame_range, range, "use only these frames; 100: leaves out a warm-up", 0 }
#define WHERE_OPTION(where) \
    { "where", "KEY=VALUE", read_tags, where, "use only the frames with this tag; repeatable", 0 }
#define BY_OPTION(keys) \
    { "by", "KEY", read_keys, keys, "group frames by a tag, or by device, driver or capture; repeatable", 0 }

#endif
