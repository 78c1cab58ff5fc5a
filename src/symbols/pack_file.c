#include "symbols/pack_file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/hash.h"
#include "base/macros.h"
#include "symbols/input_file.h"
#include "symbols/output_file.h"

#define PACK_MAGIC "SECTPACK"
enum {
    PACK_VERSION = 1,
    FIELDS_PER_MEMBER = 6,
    MEMBER_ALIGNMENT = 64, /* So that ELF files can be read where they lie. */
};

typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t index_checksum;
    uint64_t index_offset; /* The index runs from there to the end of the file. */
} pack_header;

static uint32_t checksum_of(decoder bytes)
{
    return (uint32_t)crc32_z(0, bytes.at, bytes_left(bytes));
}

static bool decode_index(pack_file *pack, decoder index, arena *memory)
{
    while (bytes_left(index)) {
        pack_member member = {.key = bytes_copy_string(&index, memory)};
        member.path = bytes_copy_string(&index, memory);
        member.modified_ns = decode_number(&index);
        uint64_t offset = decode_number(&index);
        member.bytes = bytes_slice(pack->mapping, offset, decode_number(&index));
        member.checksum = (uint32_t)decode_number(&index);
        if (index.failed || member.bytes.failed || offset % MEMBER_ALIGNMENT)
            return false;
        map_intern(&pack->by_key, 0, hash_string(member.key, SIZE_MAX), pack->members.count);
        array_push(&pack->members, member);
    }
    return !index.failed;
}

bool pack_file_open(pack_file *pack, const char *directory, arena *memory, failure *why)
{
    const char *path = arena_format(memory, "%s/" PACK_FILE, directory);
    struct stat status;
    int file = input_file_open(path, 0, &status);
    if (file < 0)
        return errno == ENOENT || fail(why, "cannot read %s (%s)", path, strerror(errno));
    pack_header header = {0};
    size_t size = (size_t)status.st_size;
    void *start = size < sizeof header ? NULL : mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    int error = errno;
    close(file);
    if (start == MAP_FAILED)
        return fail(why, "cannot read %s (%s)", path, strerror(error));
    if (start) {
        pack->mapping = bytes_at(start, size);
        memcpy(&header, start, sizeof header);
    }

    bool is_ours = !memcmp(header.magic, PACK_MAGIC, sizeof header.magic);
    pack->is_newer = is_ours && header.version > PACK_VERSION;
    if (pack->is_newer)
        return fail(why, "%s was written by a newer sect (format %u; this one reads %d)", path,
                    header.version, PACK_VERSION);
    decoder index = bytes_from(pack->mapping, header.index_offset);
    return (is_ours && header.version == PACK_VERSION &&
            header.index_checksum == checksum_of(index) && decode_index(pack, index, memory)) ||
           fail(why, "%s is damaged", path);
}

void pack_file_close(pack_file *pack)
{
    if (pack->mapping.at)
        munmap((void *)pack->mapping.at, bytes_left(pack->mapping));
    array_free(&pack->members);
    map_free(&pack->by_key);
}

const pack_member *pack_file_find(const pack_file *pack, const char *key)
{
    uint32_t index = map_get(&pack->by_key, 0, hash_string(key, SIZE_MAX));
    return index == MAP_ABSENT ? NULL : &pack->members.items[index];
}

bool pack_file_is_intact(const pack_member *member)
{
    return checksum_of(member->bytes) == member->checksum;
}

/* Where these bytes go. Members with equal bytes, as a debug file that several binaries share,
 * get one place. */
static uint64_t place_bytes(output_piece_list *pieces, map *by_content, decoder bytes,
                            uint32_t checksum)
{
    uint32_t known = map_intern(by_content, checksum, bytes_left(bytes), pieces->count);
    if (known < pieces->count && bytes_equal(pieces->items[known].bytes, bytes))
        return pieces->items[known].offset;
    const output_piece *last = &pieces->items[pieces->count - 1];
    uint64_t offset = roundup(last->offset + bytes_left(last->bytes), MEMBER_ALIGNMENT);
    array_push(pieces, (output_piece){offset, bytes});
    return offset;
}

bool pack_file_write(const char *directory, const pack_member_list *members, failure *why)
{
    size_t room = 1;
    array_each(member, members)
        room += FIELDS_PER_MEMBER * MAX_NUMBER_BYTES + strlen(member->key) + strlen(member->path);
    uint8_t *start = memory_allocate(room, 1), *out = start;

    pack_header header = {PACK_MAGIC, .version = PACK_VERSION};
    output_piece_list pieces = {0};
    map by_content = {0};
    array_push(&pieces, (output_piece){0, bytes_at(&header, sizeof header)});
    array_each(member, members) {
        uint32_t checksum = checksum_of(member->bytes);
        out = encode_string(out, member->key, strlen(member->key));
        out = encode_string(out, member->path, strlen(member->path));
        out = encode_number(out, member->modified_ns);
        out = encode_number(out, place_bytes(&pieces, &by_content, member->bytes, checksum));
        out = encode_number(out, bytes_left(member->bytes));
        out = encode_number(out, checksum);
    }
    decoder index = {start, out, false};
    const output_piece *last = &pieces.items[pieces.count - 1];
    header.index_offset = last->offset + bytes_left(last->bytes);
    header.index_checksum = checksum_of(index);
    array_push(&pieces, (output_piece){header.index_offset, index});

    bool written = output_file_replace(directory, PACK_FILE, pieces.items, pieces.count, true, why);
    array_free(&pieces);
    map_free(&by_content);
    free(start);
    return written;
}
