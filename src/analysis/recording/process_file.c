#include "analysis/recording/process_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "format/header.h"
#include "format/section_tree.h"

/* Opening a pipe that has the name of a process's file must not wait. */
int process_file_open(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

void process_file_name_observed(const char *own, char *name, size_t size)
{
    int stem = (int)(strlen(own) - strlen(PROCESS_FILE_SUFFIX));
    snprintf(name, size, "%.*s" OBSERVED_FILE_SUFFIX, stem, own);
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
    int file = process_file_open(directory, name);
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

static uint8_t *make_room(byte_buffer *buffer, size_t size)
{
    array_extend(buffer, MAX(size, 1));
    return buffer->items;
}

decoder process_file_read_chunk(chunk_walk *walk, chunk_cursor *chunk, byte_buffer *buffer)
{
    size_t size = chunks_unread_size(chunk);
    uint8_t *bytes = make_room(buffer, size);
    bool is_whole = chunks_read(walk, chunk, bytes);
    return (decoder){bytes, bytes + (is_whole ? size : 0), !is_whole};
}

decoder process_file_read_again(int file, off_t offset, size_t size, byte_buffer *buffer)
{
    uint8_t *bytes = make_room(buffer, size);
    bool is_whole = pread(file, bytes, size, offset) == (ssize_t)size;
    return (decoder){bytes, bytes + (is_whole ? size : 0), !is_whole};
}
