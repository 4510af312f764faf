/* The command line: one table gives both the parser and the help. MSVC has no getopt_long. */
#include "cli/common/options.h"

#include "cli/common/terminal.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void refuse_usage(const struct usage *usage, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say_error("%s", message);
    say("see 'gpulap %s --help'", usage->command);
    exit(usage->runs_program ? EXIT_RUN_FAILED : EXIT_TROUBLE);
}

static void print_option(const struct option *option, int width) {
    const char letter[] = {'-', option->letter, ',', '\0'};
    char *form = format_text("--%s %s", option->name, option->value_name ? option->value_name : "");
    printf("  %-3s %-*s %s\n", option->letter ? letter : "", width, form, option->help);
    release(form);
}

static _Noreturn void print_help(const struct usage *usage, const struct option *options) {
    printf("Usage: gpulap %s [OPTIONS] %s\n\n%s\n", usage->command, usage->operands, usage->about);
    print_heading("Options", NULL);
    size_t width = 22;
    for (const struct option *option = options; option->name; option++)
        width = GPULAP_MAX(width, strlen(option->name) + (option->value_name ? strlen(option->value_name) : 0) + 3);
    for (; options->name; options++)
        print_option(options, (int)width);
    print_option(&(struct option){.name = "help", .help = "print this help", .letter = 'h'}, (int)width);
    print_heading("Examples", NULL);
    printf("%s\n", usage->examples);
    exit(EXIT_OK);
}

/* Finds the option in -o, -oVALUE, --output or --output=VALUE. *attached is the VALUE, or null. */
static const struct option *find_option(const struct option *options, const char *word, const char **attached) {
    const bool is_long = word[1] == '-';
    const size_t length = is_long ? strcspn(word, "=") : 2;
    *attached = word[length] ? word + length + (word[length] == '=') : NULL;
    for (; options->name; options++)
        if (is_long ? strlen(options->name) == length - 2 && strncmp(options->name, word + 2, length - 2) == 0
                    : options->letter == word[1])
            return options;
    return NULL;
}

static bool is_repeatable(option_reader *read) {
    return read == read_paths || read == read_frame_ranges || read == read_tags || read == read_keys;
}

/* Reads the option at `word`, and returns its last word. `given` has a bit for each option that has its value. */
static char **read_option(const struct usage *usage, const struct option *options, char **word, uint64_t *given) {
    if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0)
        print_help(usage, options);
    const char *text;
    const struct option *option = find_option(options, *word, &text);
    if (!option)
        refuse_usage(usage, "%s has no option '%s'", usage->command, *word);
    if (!option->value_name) {
        if (text)
            refuse_usage(usage, "--%s takes no value", option->name);
        *(bool *)option->value = true;
        return word;
    }
    if (!text && (!word[1] || strncmp(word[1], "--", 2) == 0))
        refuse_usage(usage, "--%s needs a value: --%s %s", option->name, option->name, option->value_name);
    const uint64_t bit = (uint64_t)1 << (option - options);
    if (*given & bit && !is_repeatable(option->read))
        refuse_usage(usage, "--%s is given twice; give it once", option->name);
    *given |= bit;
    text = text ? text : *++word;
    const char *expected = option->read(text, option->value);
    if (expected)
        refuse_usage(usage, "--%s takes %s, not '%s'", option->name, expected, text);
    return word;
}

void read_options(const struct usage *usage, const struct option *options, char **arguments) {
    size_t count = 0;
    uint64_t given = 0;
    bool options_ended = false;
    for (char **word = arguments; *word; word++) {
        if (options_ended || (*word)[0] != '-' || !(*word)[1] ||
            (usage->separator && strcmp(*word, usage->separator) == 0)) {
            arguments[count++] = *word;
            options_ended |= usage->runs_program;
        } else if (strcmp(*word, "--") == 0) {
            options_ended = true;
        } else {
            word = read_option(usage, options, word, &given);
        }
    }
    arguments[count] = NULL;
    if (count < usage->operand_count)
        refuse_usage(usage, "%s needs %s", usage->command, usage->operands);
    if (count > usage->operand_count && !usage->runs_program && !usage->takes_more)
        refuse_usage(usage, "'%s' is one argument too many", arguments[usage->operand_count]);
}

/* ---- Values ---- */

static void skip_spaces(const char **text) {
    while (isspace((unsigned char)**text))
        ++*text;
}

/* Steps over `word`, if it comes next, and over the spaces around it. */
static bool take_word(const char **text, const char *word) {
    skip_spaces(text);
    if (strncmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    skip_spaces(text);
    return true;
}

/* Steps over a whole number, if one comes next, and over the spaces around it. */
static bool take_number(const char **text, uint64_t *number) {
    skip_spaces(text);
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    if (errno)
        return false;
    *text = end;
    skip_spaces(text);
    return true;
}

const char *read_path(const char *text, void *value) {
    *(const char **)value = text;
    return *text ? NULL : "a path";
}

const char *read_paths(const char *text, void *value) {
    path_list *paths = value;
    return read_path(text, APPEND(paths));
}

const char *read_tags(const char *text, void *value) {
    tag_conditions *tags = value;
    return gpulap_tag_parse(APPEND(tags), text);
}

const char *read_keys(const char *text, void *value) {
    tag_conditions *keys = value;
    return gpulap_tag_make(APPEND(keys), text, "");
}

const char *read_count(const char *text, void *value) {
    uint64_t number;
    if (!take_number(&text, &number) || *text || number > INT32_MAX)
        return "a whole number";
    *(uint32_t *)value = (uint32_t)number;
    return NULL;
}

const char *read_percent(const char *text, void *value) {
    char *end;
    const double percent = strtod(text, &end);
    const char *rest = end;
    take_word(&rest, "%");
    if (end == text || *rest || !isfinite(percent) || percent < 0)
        return "a percentage such as 5% or 2.5%";
    *(double *)value = percent / 100;
    return NULL;
}

const char *read_memory_rise(const char *text, void *value) {
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"b", 1},        {"k", 0x1p10}, {"kib", 0x1p10}, {"kb", 1e3},     {"m", 0x1p20},
                 {"mib", 0x1p20}, {"mb", 1e6},   {"g", 0x1p30},   {"gib", 0x1p30}, {"gb", 1e9}};
    struct memory_rise *rise = value;
    char *end, unit[5] = "";
    const double number = strtod(text, &end);
    const char *rest = end;
    skip_spaces(&rest);
    for (size_t i = 0; i + 1 < sizeof unit && *rest && !isspace((unsigned char)*rest); i++)
        unit[i] = (char)tolower((unsigned char)*rest++);
    skip_spaces(&rest);
    *rise = (struct memory_rise){strcmp(unit, "%") == 0 ? number / 100 : (double)NAN,
                                 !*unit && number == 0 ? 0 : (double)NAN};
    for (size_t i = 0; i < GPULAP_COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            rise->bytes = number * units[i].bytes;
    return end == text || *rest || number < 0 || !isfinite(fmax(rise->fraction, rise->bytes))
               ? "a percentage or a size, such as 5% or 64MiB"
               : NULL;
}

const char *read_frame_range(const char *text, void *value) {
    struct frame_range range = ALL_FRAMES;
    const bool has_first = take_number(&text, &range.first);
    /* A leading dash would read as a count from the end, so it is refused. */
    const bool has_separator = take_word(&text, ":") || take_word(&text, "..") || (has_first && take_word(&text, "-"));
    take_number(&text, &range.last);
    if (!has_separator || *text)
        return "a range such as 100:500, 100: or :500";
    if (range.first > range.last)
        return "the earlier frame first";
    *(struct frame_range *)value = range;
    return NULL;
}

const char *read_frame_ranges(const char *text, void *value) {
    struct frame_ranges *ranges = value;
    if (ranges->given == 2)
        return "at most two ranges, one for each side";
    const char *expected = read_frame_range(text, &ranges->sides[1]);
    if (!ranges->given++)
        ranges->sides[0] = ranges->sides[1];
    return expected;
}
