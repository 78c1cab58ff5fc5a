#include "symbols/names_file.h"

#include <errno.h>
#include <unistd.h>

#include "symbols/bytes.h"
#include "symbols/input_file.h"

#define NAMES_MAGIC "SECTNAME"
#define MAX_NAMES_BYTES (1LL << 30)
enum { NAMES_VERSION = 1, FIELDS_PER_NAME = 7 };

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* Of all that follows. */
} names_header;

static const char *decode_text(decoder *in, arena *memory)
{
    decoder field = decode_string(in);
    return bytes_left(field) ? arena_copy(memory, (const char *)field.at, bytes_left(field)) : NULL;
}

static bool decode_names(decoder in, arena *memory, saved_name_list *names)
{
    saved_name name = {0};
    while (bytes_left(in)) {
        name.module = decode_text(&in, memory) ?: name.module;
        name.range.start = decode_number(&in);
        name.range.size = decode_number(&in);
        name.range.order = decode_number(&in);
        name.range.scope = decode_number(&in);
        name.range.name = decode_text(&in, memory);
        name.range.file = decode_text(&in, memory);
        if (in.failed || !name.module) {
            array_free(names);
            return false;
        }
        array_push(names, name);
    }
    return true;
}

bool names_file_decode(decoder content, const char *path, arena *memory, saved_name_list *names,
                       failure *why)
{
    names_header header = {0};
    if (bytes_left(content) >= sizeof header)
        memcpy(&header, content.at, sizeof header);
    decoder in = bytes_from(content, sizeof header);
    bool is_ours = !memcmp(header.magic, NAMES_MAGIC, sizeof header.magic);
    if (is_ours && header.version > NAMES_VERSION)
        return fail(why, "%s was written by a newer sect (format %u; this one reads %d)", path,
                    header.version, NAMES_VERSION);
    if (!is_ours || header.version != NAMES_VERSION ||
        header.checksum != checksum_add(CHECKSUM_START, in.at, bytes_left(in)) ||
        !decode_names(in, memory, names))
        return fail(why, "%s is damaged", path);
    return true;
}

bool names_file_read(const char *directory, arena *memory, saved_name_list *names, failure *why)
{
    const char *path = arena_format(memory, "%s/" RECORDING_NAMES_FILE, directory);
    struct stat status;
    int file = input_file_open(path, 0, &status);
    if (file < 0)
        return errno == ENOENT || fail(why, "cannot read %s (%s)", path, strerror(errno));
    if (status.st_size > MAX_NAMES_BYTES) {
        close(file);
        return fail(why, "%s is larger than 1 GiB", path);
    }

    /* Looking at the start first saves reading a large file that is something else. */
    char magic[sizeof NAMES_MAGIC] = "";
    if (pread(file, magic, strlen(NAMES_MAGIC), 0) < 0 || strcmp(magic, NAMES_MAGIC) != 0)
        status.st_size = 0;
    return names_file_decode(input_file_read(file, &status, memory), path, memory, names, why);
}

static uint8_t *encode_text(uint8_t *out, const char *string)
{
    return encode_string(out, string, strlen(string ?: ""));
}

decoder names_file_encode(const saved_name_list *names, arena *memory)
{
    size_t room = sizeof(names_header);
    array_each(name, names)
        room += FIELDS_PER_NAME * MAX_NUMBER_BYTES + strlen(name->module) +
                strlen(name->range.name ?: "") + strlen(name->range.file ?: "");

    uint8_t *start = arena_allocate(memory, room, 1), *body = start + sizeof(names_header);
    uint8_t *out = body;
    array_each(name, names) {
        bool is_same_module = name > names->items && !strcmp(name[-1].module, name->module);
        out = encode_text(out, is_same_module ? NULL : name->module);
        out = encode_number(out, name->range.start);
        out = encode_number(out, name->range.size);
        out = encode_number(out, name->range.order);
        out = encode_number(out, name->range.scope);
        out = encode_text(out, name->range.name);
        out = encode_text(out, name->range.file);
    }
    names_header header = {NAMES_MAGIC, NAMES_VERSION,
                           checksum_add(CHECKSUM_START, body, (size_t)(out - body))};
    memcpy(start, &header, sizeof header);
    return (decoder){.at = start, .end = out};
}
