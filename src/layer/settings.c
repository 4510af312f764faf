/* Reads each setting as text, from the environment or else from VK_EXT_layer_settings, and parses it. */
#include "layer/settings.h"

#include "os/path.h"
#include "os/process.h"
#include "track/dispatch/pnext.h"

#include <gpulap/auto.h>

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct setting_text {
    const char *source; /* the variable or setting that gave it */
    const char *text;   /* null if nothing did */
    char number[32];
};

static const VkLayerSettingEXT *find_setting(const void *chain, const char *name) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT;
    for (const VkLayerSettingsCreateInfoEXT *info = gpulap_pnext_find(chain, type); info;
         info = gpulap_pnext_find(info->pNext, type))
        for (const VkLayerSettingEXT *each = info->pSettings; each != info->pSettings + info->settingCount; each++)
            if (each->valueCount && strcmp(each->pLayerName, LAYER_NAME) == 0 &&
                strcasecmp(each->pSettingName, name) == 0)
                return each;
    return NULL;
}

static double setting_number(const VkLayerSettingEXT *setting) {
    switch (setting->type) {
    case VK_LAYER_SETTING_TYPE_INT32_EXT:
        return *(const int32_t *)setting->pValues;
    case VK_LAYER_SETTING_TYPE_INT64_EXT:
        return (double)*(const int64_t *)setting->pValues;
    case VK_LAYER_SETTING_TYPE_UINT64_EXT:
        return (double)*(const uint64_t *)setting->pValues;
    case VK_LAYER_SETTING_TYPE_FLOAT32_EXT:
        return *(const float *)setting->pValues;
    case VK_LAYER_SETTING_TYPE_FLOAT64_EXT:
        return *(const double *)setting->pValues;
    default:
        return *(const uint32_t *)setting->pValues;
    }
}

/* A setting has the name of its variable, without the prefix. */
static bool find_value(const void *chain, const char *variable, struct setting_text *value) {
    *value = (struct setting_text){.source = variable, .text = getenv(variable)};
    const VkLayerSettingEXT *setting = find_setting(chain, variable + strlen("GPULAP_"));
    if (setting && !(value->text && *value->text)) {
        value->source = setting->pSettingName;
        value->text = value->number;
        if (setting->type == VK_LAYER_SETTING_TYPE_STRING_EXT)
            value->text = *(const char *const *)setting->pValues;
        else
            (void)snprintf(value->number, sizeof value->number, "%g", setting_number(setting));
    }
    return value->text && *value->text;
}

static void refuse(struct host *host, const struct setting_text *value, const char *expected) {
    gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "%s is \"%.64s\" and is ignored: it must be %s", value->source,
                value->text, expected);
}

static bool read_switch(struct host *host, const void *chain, const char *variable) {
    static const char *const words[] = {"0", "1", "false", "true", "off", "on", "no", "yes"};
    struct setting_text value;
    char word[8], rest;
    if (!find_value(chain, variable, &value))
        return false;
    if (sscanf(value.text, "%7s %c", word, &rest) == 1)
        for (size_t i = 0; i < GPULAP_COUNT_OF(words); i++)
            if (strcasecmp(word, words[i]) == 0)
                return i % 2;
    refuse(host, &value, "1 or 0");
    return false;
}

static float read_percent(struct host *host, const void *chain, const char *variable) {
    struct setting_text value;
    if (!find_value(chain, variable, &value))
        return 0;
    char *end;
    const float percent = strtof(value.text, &end);
    if (end != value.text && !end[strspn(end, "% \t\r\n")] && percent >= 0 && percent <= 100)
        return percent;
    refuse(host, &value, "a number from 0 to 100, such as 1.5");
    return 0;
}

static gpulap_hang_options read_hang_options(struct host *host, const void *chain) {
    gpulap_hang_options options = {.markers_off = read_switch(host, chain, "GPULAP_MARKERS_OFF"),
                                   .is_hunting = read_switch(host, chain, "GPULAP_HUNT")};
    struct setting_text value;
    if (!find_value(chain, "GPULAP_HANG_TIMEOUT_MS", &value))
        return options;
    char *end;
    const double timeout_ms = strtod(value.text, &end);
    if (end == value.text || end[strspn(end, " \t\r\n")] || !(timeout_ms >= 0 && timeout_ms <= UINT32_MAX)) {
        refuse(host, &value, "a number of milliseconds, or 0 for no watchdog");
        return options;
    }
    options.timeout_ns = (int64_t)(timeout_ms * 1e6);
    options.no_thread = !options.timeout_ns;
    return options;
}

/* Commas part the tags, and a backslash before a comma or a backslash makes that plain text. */
static void read_tags(struct host *host, const void *chain, char *tags, size_t room_bytes) {
    struct setting_text value;
    const bool is_given = find_value(chain, "GPULAP_TAGS", &value);
    const bool fits = is_given && strlen(value.text) + 2 <= room_bytes;
    if (is_given && !fits)
        refuse(host, &value, "shorter than 16 KiB");
    for (const char *at = fits ? value.text : ""; *at; at += *at == ',') {
        char *end = tags;
        for (; *at && *at != ','; at++) {
            at += at[0] == '\\' && (at[1] == ',' || at[1] == '\\');
            *end++ = *at;
        }
        *end = '\0';
        struct tag tag;
        const char *expected = gpulap_tag_parse(&tag, tags);
        if (!expected)
            tags = end + 1;
        else if (tags[strspn(tags, " \t\r\n")])
            refuse(host, &(struct setting_text){.source = "a part of GPULAP_TAGS", .text = tags}, expected);
    }
    *tags = '\0';
}

void read_settings(struct host *host, const void *chain, struct layer_settings *settings) {
    /* The program may have chosen a locale with a decimal comma. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
    struct setting_text output;
    char name[256], program[GPULAP_LONG_PATH_BYTES];
    gpulap_process_name(name, sizeof name);
    gpulap_escape_path(name, program);
    if (find_value(chain, "GPULAP_OUTPUT", &output))
        (void)snprintf(settings->output, sizeof settings->output, "%s", output.text);
    else
        (void)snprintf(settings->output, sizeof settings->output, "%.512s.%%p.gpulap", program);
    settings->output_exclusive = read_switch(host, chain, "GPULAP_OUTPUT_EXCLUSIVE");
    settings->extras = read_switch(host, chain, "GPULAP_DRAWS") ? GPULAP_AUTO_DRAWS : 0;
    settings->extras |= read_switch(host, chain, "GPULAP_COUNTS") ? GPULAP_AUTO_COMMAND_COUNTS : 0;
    settings->extras |= read_switch(host, chain, "GPULAP_SHADER_STATS") ? GPULAP_AUTO_SHADER_STATISTICS : 0;
    settings->budget_percent = read_percent(host, chain, "GPULAP_BUDGET_PERCENT");
    settings->hangs = read_hang_options(host, chain);
    read_tags(host, chain, settings->tags, sizeof settings->tags);
    uselocale(before);
    if (plain)
        freelocale(plain);
}
