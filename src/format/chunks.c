#include "format/chunks.h"

#include <errno.h>
#include <unistd.h>

#include "base/macros.h"
#include "format/codec.h"

/* Looking for a hole costs a system call, and the agent leaves no large ones, so look seldom. */
enum { BYTES_PER_HOLE_CHECK = 16 << 20 };

static off_t skip_hole(int file, off_t offset)
{
    if (offset % BYTES_PER_HOLE_CHECK)
        return offset;
    off_t data = lseek(file, offset, SEEK_DATA);
    if (data < 0 && errno == ENXIO)
        data = lseek(file, 0, SEEK_END);
    return MAX(offset, data - data % CHUNK_ALIGNMENT);
}

static chunk_cursor enter(chunk_walk *walk, const chunk_header *header)
{
    off_t payload = walk->next + (off_t)sizeof *header;
    walk->next += (off_t)header->size * CHUNK_ALIGNMENT;
    walk->started++;
    if (walk->next > walk->end)
        walk->end = lseek(walk->file, 0, SEEK_END);
    return (chunk_cursor){.offset = payload,
                          .kind = header->kind,
                          .room = (uint32_t)MAX(MIN(walk->next, walk->end) - payload, 0),
                          .committed = header->committed,
                          .checksum = CHECKSUM_START};
}

bool chunks_next(chunk_walk *walk, bool stop_at_reserved, chunk_cursor *found)
{
    for (walk->next = MAX(walk->next, CHUNK_ALIGNMENT);; walk->next += CHUNK_ALIGNMENT) {
        walk->next = skip_hole(walk->file, walk->next);
        if (walk->limit && walk->next >= walk->limit)
            return false;
        chunk_header header;
        ssize_t length = pread(walk->file, &header, sizeof header, walk->next);
        if (length != sizeof header) {
            walk->damaged |= length != 0;
            return false;
        }
        if (header.magic == CHUNK_MAGIC && header.size) {
            *found = enter(walk, &header);
            return true;
        }
        if (!header.magic && stop_at_reserved)
            return false;
        walk->damaged |= header.magic != 0;
    }
}

void chunks_refresh(const chunk_walk *walk, chunk_cursor *chunk)
{
    chunk_header header;
    if (pread(walk->file, &header, sizeof header, chunk->offset - (off_t)sizeof header) ==
        sizeof header)
        chunk->committed = header.committed;
}

size_t chunks_unread_size(const chunk_cursor *chunk)
{
    uint32_t length = (uint32_t)chunk->committed;
    if (length <= chunk->verified)
        return 0;
    size_t size = chunk->kind == CHUNK_LOG      ? length
                  : chunk->kind == CHUNK_MARKER ? sizeof(marker_block)
                                                : chunk->room;
    return MAX(MIN(size, chunk->room), chunk->verified) - chunk->verified;
}

/* The payload is read after the header, so what the header calls whole is whole. */
bool chunks_read(chunk_walk *walk, chunk_cursor *chunk, void *buffer)
{
    uint32_t length = (uint32_t)chunk->committed;
    if (length <= chunk->verified)
        return true;
    size_t size = chunks_unread_size(chunk), checked = length - chunk->verified;
    bool is_whole =
        checked <= size && (chunk->kind != CHUNK_MARKER || size == sizeof(marker_block)) &&
        pread(walk->file, buffer, size, chunk->offset + chunk->verified) == (ssize_t)size &&
        checksum_add(chunk->checksum, buffer, checked) == chunk->committed >> 32;
    if (is_whole) {
        chunk->verified = length;
        chunk->checksum = chunk->committed >> 32;
    }
    walk->damaged |= !is_whole;
    return is_whole;
}
