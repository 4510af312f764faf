/* Reads the debug instructions and annotations at the start of a SPIR-V module. */
#include "track/pipelines/spirv.h"

#include "base/compiler.h"
#include "base/escape.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define SPIRV_MAGIC 0x07230203u
#define SPIRV_HEADER_WORDS 5
#define SPIRV_DECORATION_NON_READABLE 25
#define SPIRV_DECORATION_BINDING 33
#define SPIRV_SYMBOL_BYTES 27 /* two fit in a name, with their stage */

enum spirv_opcode {
    SPIRV_SOURCE = 3,
    SPIRV_NAME = 5,
    SPIRV_STRING = 7,
    SPIRV_FIRST_TYPE = 19, /* types, constants and functions follow the annotations */
    SPIRV_FUNCTION = 54,
    SPIRV_DECORATE = 71,
    SPIRV_MEMBER_DECORATE = 72
};

/* Stands at one instruction. */
struct spirv_reader {
    const uint32_t *next, *end;
    uint32_t opcode;
    const uint32_t *operands;
    size_t operand_count;
};

struct spirv_text {
    const char *bytes;
    size_t length;
};

/* False past the annotations, and at an instruction of impossible length. */
static bool next_instruction(struct spirv_reader *reader) {
    const size_t word_count = reader->next == reader->end ? 0 : *reader->next >> 16;
    if (!word_count || word_count > (size_t)(reader->end - reader->next))
        return false;
    reader->opcode = *reader->next & 0xffff;
    reader->operands = reader->next + 1;
    reader->operand_count = word_count - 1;
    reader->next += word_count;
    return reader->opcode < SPIRV_FIRST_TYPE || reader->opcode > SPIRV_FUNCTION;
}

static bool is_instruction(const struct spirv_reader *reader, enum spirv_opcode opcode, size_t least_operands) {
    return reader->opcode == opcode && reader->operand_count >= least_operands;
}

/* Of a variable, or of a member of a block. */
static bool is_decoration(const struct spirv_reader *reader, uint32_t decoration) {
    return (is_instruction(reader, SPIRV_DECORATE, 2) && reader->operands[1] == decoration) ||
           (is_instruction(reader, SPIRV_MEMBER_DECORATE, 3) && reader->operands[2] == decoration);
}

/* Of an OpName or an OpString. It is empty unless it is terminated. */
static struct spirv_text text_of_instruction(const struct spirv_reader *reader) {
    const char *bytes = (const char *)(reader->operands + 1);
    const char *end = memchr(bytes, '\0', (reader->operand_count - 1) * sizeof *reader->operands);
    return (struct spirv_text){bytes, end ? (size_t)(end - bytes) : 0};
}

static struct spirv_text without_folders(struct spirv_text path) {
    size_t start = path.length;
    while (start && path.bytes[start - 1] != '/' && path.bytes[start - 1] != '\\')
        start--;
    return (struct spirv_text){path.bytes + start, path.length - start};
}

/* Other strings hold source code, or the formats of debugPrintfEXT. */
static bool looks_like_file(struct spirv_text path) {
    const struct spirv_text file = without_folders(path);
    return memchr(file.bytes, '.', file.length) && !strpbrk(file.bytes, " %") && !strchr(path.bytes, '\n');
}

/* With the id 0, the first string that may be a file's name. */
static struct spirv_text find_source_file(struct spirv_reader reader, uint32_t id) {
    while (next_instruction(&reader))
        if (is_instruction(&reader, SPIRV_STRING, 2) &&
            (id ? reader.operands[0] == id : looks_like_file(text_of_instruction(&reader))))
            return without_folders(text_of_instruction(&reader));
    return (struct spirv_text){"", 0};
}

/* A block without an instance name has an empty OpName, which compilers put right after that of its type. */
static struct spirv_text find_resource_name(struct spirv_reader reader, uint32_t id) {
    struct spirv_text last = {"", 0};
    while (id && next_instruction(&reader)) {
        if (!is_instruction(&reader, SPIRV_NAME, 2))
            continue;
        const struct spirv_text name = text_of_instruction(&reader);
        last = name.length ? name : last;
        if (reader.operands[0] == id)
            return last;
    }
    return (struct spirv_text){"", 0};
}

void gpulap_copy_shader_name(shader_name name, const char *text, size_t length) {
    size_t start = length < sizeof(shader_name) ? 0 : length - (sizeof(shader_name) - 1);
    while (start && start < length && ((unsigned char)text[start] & 0xc0) == 0x80)
        start++;
    memcpy(name, text + start, length - start);
    name[length - start] = '\0';
    gpulap_text_make_printable(name);
}

struct spirv_names gpulap_read_spirv_names(const uint32_t *words, size_t count) {
    struct spirv_names names = {"", ""};
    if (count < SPIRV_HEADER_WORDS || words[0] != SPIRV_MAGIC)
        return names;
    const struct spirv_reader start = {.next = words + SPIRV_HEADER_WORDS, .end = words + count};
    struct spirv_text function = {"", 0};
    uint32_t file_id = 0, bound_id = 0, written_id = 0;
    for (struct spirv_reader reader = start; !written_id && next_instruction(&reader);) {
        if (is_instruction(&reader, SPIRV_SOURCE, 3) && !file_id) {
            file_id = reader.operands[2];
        } else if (is_decoration(&reader, SPIRV_DECORATION_BINDING) && !bound_id) {
            bound_id = reader.operands[0];
        } else if (is_decoration(&reader, SPIRV_DECORATION_NON_READABLE)) {
            written_id = reader.operands[0];
        } else if (is_instruction(&reader, SPIRV_NAME, 2)) {
            /* glslang follows the name of each function but the entry point with its parameters. */
            const struct spirv_text name = text_of_instruction(&reader);
            const char *parameters = memchr(name.bytes, '(', name.length);
            if (parameters && *name.bytes != '@') /* with which it marks the body of an HLSL entry point */
                function = (struct spirv_text){name.bytes, (size_t)(parameters - name.bytes)};
        }
    }
    const struct spirv_text file = find_source_file(start, file_id);
    const struct spirv_text resource = find_resource_name(start, written_id ? written_id : bound_id);
    char symbols[2 * SPIRV_SYMBOL_BYTES + 2];
    (void)snprintf(symbols, sizeof symbols, "%.*s%s%.*s", (int)GPULAP_MIN(function.length, SPIRV_SYMBOL_BYTES),
                   function.bytes, function.length && resource.length ? " " : "",
                   (int)GPULAP_MIN(resource.length, SPIRV_SYMBOL_BYTES), resource.bytes);
    gpulap_copy_shader_name(names.file, file.bytes, file.length);
    gpulap_copy_shader_name(names.symbol, symbols, strlen(symbols));
    return names;
}
