#include "analysis/recording/process_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "format/codec.h"
#include "format/header.h"
#include "format/section_tree.h"

/* Opening a pipe that has the name of a process's file must not wait. */
static int open_file(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool is_locked(int file)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool check_header(const process_header *header, size_t length, const char *name,
                         failure *why)
{
    if (memcmp(header->magic, PROCESS_MAGIC, MIN(length, sizeof header->magic)) != 0)
        return fail(why, "%s is damaged: it does not start as a process's file does", name);
    if (header->version > RECORDING_VERSION)
        return fail(
            why, "%s was written by a newer sect (format %u; this one reads 1 to %d): upgrade sect",
            name, header->version, RECORDING_VERSION);
    if (length < sizeof *header)
        return fail(why, "%s is cut short inside its header", name);
    if (!header->version || header->checksum != header_checksum(header))
        return fail(why, "%s is damaged: its header fails its checksum", name);
    if (!section_shape_is_valid(header->sections))
        return fail(why, "%s is damaged: its sections have an impossible shape", name);
    return true;
}

header_state process_file_read_header(int directory, const char *name, process_header *header,
                                      bool *locked, failure *why)
{
    memset(header, 0, sizeof *header);
    int file = open_file(directory, name);
    /* The lock comes first: a process that ends in between has by then said how. */
    *locked = file >= 0 && is_locked(file);
    ssize_t length = file < 0 ? -1 : pread(file, header, sizeof *header, 0);
    if (length < 0)
        fail(why, "cannot read %s: %s", name, strerror(errno));
    if (file >= 0)
        close(file);

    if (length < 0)
        return HEADER_BAD;
    if (memcmp(header->magic, (char[sizeof header->magic]){0}, sizeof header->magic) == 0)
        return HEADER_UNWRITTEN;
    if (!check_header(header, length, name, why))
        return HEADER_BAD;
    return header_recover(header) ? HEADER_WHOLE : HEADER_PARTIAL;
}

/* How much of a chunk's payload holds data. */
static size_t payload_size(const chunk_header *header)
{
    if (header->kind == CHUNK_MARKER)
        return sizeof(marker_block);
    if (header->kind == CHUNK_TREE)
        return (size_t)header->size * CHUNK_ALIGNMENT - sizeof *header;
    return (uint32_t)header->committed;
}

/* `room` is what the file has after the chunk's header. The payload is read after the header, so
 * that what the header calls whole is whole. */
static bool read_payload(process_file *into, int file, const chunk_header *header, off_t offset,
                         size_t room)
{
    size_t size = payload_size(header), checked = (uint32_t)header->committed;
    if (!checked)
        return true;
    if (checked > size || size > MIN(room, (size_t)header->size * CHUNK_ALIGNMENT - sizeof *header))
        return false;
    uint8_t *payload = arena_allocate(&into->memory, size, 1);
    if (pread(file, payload, size, offset) != (ssize_t)size ||
        checksum_add(CHECKSUM_START, payload, checked) != header->committed >> 32)
        return false;
    array_push(&into->chunks, (process_chunk){header->kind, payload, size});
    return true;
}

/* Gives how many pages to move on by. */
static unsigned read_chunk(process_file *into, int file, off_t offset, off_t end, bool with_tree)
{
    chunk_header header;
    if (pread(file, &header, sizeof header, offset) != sizeof header) {
        into->damaged = true;
        return 1;
    }
    if (header.magic != CHUNK_MAGIC || !header.size) {
        into->damaged |= header.magic != 0;
        return 1;
    }
    into->started++;
    offset += sizeof header;
    bool wanted = header.kind == CHUNK_LOG || header.kind == CHUNK_MARKER ||
                  (header.kind == CHUNK_TREE && with_tree);
    if (wanted && !read_payload(into, file, &header, offset, MAX(end - offset, 0)))
        into->damaged = true;
    return header.size;
}

off_t process_file_skip_hole(int file, off_t offset)
{
    /* Seldom, since it costs a system call, and the agent leaves no large holes. */
    if (offset % (4096 * CHUNK_ALIGNMENT))
        return offset;
    off_t data = lseek(file, offset, SEEK_DATA);
    if (data < 0 && errno == ENXIO)
        data = lseek(file, 0, SEEK_END);
    return MAX(offset, data - data % CHUNK_ALIGNMENT);
}

process_file process_file_read(int directory, const char *name, bool with_tree)
{
    process_file result = {0};
    int file = open_file(directory, name);
    if (file < 0)
        return (process_file){.damaged = true};
    off_t end = lseek(file, 0, SEEK_END);
    for (off_t offset = CHUNK_ALIGNMENT; offset < end;
         offset = process_file_skip_hole(file, offset))
        offset += (off_t)read_chunk(&result, file, offset, end, with_tree) * CHUNK_ALIGNMENT;
    close(file);
    return result;
}

void process_file_free(process_file *file)
{
    array_free(&file->chunks);
    arena_free(&file->memory);
}
