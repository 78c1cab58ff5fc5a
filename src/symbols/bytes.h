/* What ELF and DWARF add to the fields of format/codec.h. As there, reading past the end gives
 * zeros and sets `failed`. */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "format/codec.h"

static inline decoder bytes_at(const void *start, size_t size)
{
    return size ? (decoder){start, (const uint8_t *)start + size, false} : (decoder){0};
}

static inline size_t bytes_left(decoder in)
{
    return (size_t)(in.end - in.at);
}

/* Takes the next `size` bytes. */
static inline decoder bytes_take(decoder *in, uint64_t size)
{
    if (size > bytes_left(*in)) {
        *in = (decoder){.at = in->end, .end = in->end, .failed = true};
        return *in;
    }
    decoder taken = *in;
    if (size)
        in->at += size;
    taken.end = in->at;
    return taken;
}

/* What follows the first `offset` bytes. */
static inline decoder bytes_from(decoder in, uint64_t offset)
{
    bytes_take(&in, offset);
    return in;
}

static inline decoder bytes_slice(decoder in, uint64_t offset, uint64_t size)
{
    bytes_take(&in, offset);
    return bytes_take(&in, size);
}

static inline bool bytes_equal(decoder a, decoder b)
{
    return bytes_left(a) == bytes_left(b) && (a.at == a.end || !memcmp(a.at, b.at, bytes_left(a)));
}

/* A little-endian integer of up to 8 bytes. */
static inline uint64_t bytes_integer(decoder *in, size_t size)
{
    uint64_t value = 0;
    decoder field = bytes_take(in, size);
    if (field.at != field.end)
        memcpy(&value, field.at, size);
    return value;
}

static inline uint64_t bytes_integer_at(decoder in, uint64_t offset, size_t size)
{
    bytes_take(&in, offset);
    return bytes_integer(&in, size);
}

/* A signed LEB128 number, in two's complement. */
static inline uint64_t bytes_signed(decoder *in)
{
    const uint8_t *start = in->at;
    uint64_t value = decode_number(in), bits = 7 * (uint64_t)(in->at - start);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

/* A string that ends with a NUL. */
static inline const char *bytes_string(decoder *in)
{
    size_t length = in->at == in->end ? 0 : strnlen((const char *)in->at, bytes_left(*in));
    decoder field = bytes_take(in, length + 1);
    return field.failed ? "" : (const char *)field.at;
}

/* A string that starts with its length, as sect's own formats have it. The copy ends with a NUL. */
static inline const char *bytes_copy_string(decoder *in, arena *memory)
{
    decoder string = decode_string(in);
    return bytes_left(string) ? arena_copy(memory, (const char *)string.at, bytes_left(string))
                              : "";
}

/* The body of a DWARF record that starts with its length. `offset_size` becomes 4 or 8. */
static inline decoder bytes_record(decoder *in, size_t *offset_size)
{
    uint64_t length = bytes_integer(in, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return bytes_take(in, length == UINT32_MAX ? bytes_integer(in, 8) : length);
}
