#include "analysis/export/protobuf.h"

#include <string.h>

#include "format/codec.h"

enum { WIRE_NUMBER = 0, WIRE_64_BITS = 1, WIRE_SIZED = 2 };

/* Gives where the next `size` bytes go. */
static uint8_t *make_room(protobuf *out, size_t size)
{
    if (!out->items || out->count + size > out->capacity) {
        out->capacity = (out->count + size) * 2 + MAX_NUMBER_BYTES;
        out->items = memory_resize(out->items, out->capacity, 1);
    }
    return out->items + out->count;
}

void protobuf_item(protobuf *out, uint64_t value)
{
    const uint8_t *end = encode_number(make_room(out, MAX_NUMBER_BYTES), value);
    out->count = end - out->items;
}

void protobuf_number(protobuf *out, unsigned field, uint64_t value)
{
    protobuf_item(out, field << 3 | WIRE_NUMBER);
    protobuf_item(out, value);
}

/* Every processor that sect runs on is little-endian, as the format is. */
void protobuf_double(protobuf *out, unsigned field, double value)
{
    protobuf_item(out, field << 3 | WIRE_64_BITS);
    array_append(out, &value, sizeof value);
}

void protobuf_bytes(protobuf *out, unsigned field, const void *bytes, size_t size)
{
    protobuf_item(out, field << 3 | WIRE_SIZED);
    protobuf_item(out, size);
    array_append(out, bytes, size);
}

void protobuf_string(protobuf *out, unsigned field, const char *string)
{
    protobuf_bytes(out, field, string, strlen(string));
}

size_t protobuf_begin(protobuf *out, unsigned field)
{
    protobuf_item(out, field << 3 | WIRE_SIZED);
    return out->count;
}

void protobuf_end(protobuf *out, size_t begun)
{
    uint8_t prefix[MAX_NUMBER_BYTES];
    size_t size = out->count - begun, shift = encode_number(prefix, size) - prefix;
    make_room(out, shift);
    memmove(out->items + begun + shift, out->items + begun, size);
    memcpy(out->items + begun, prefix, shift);
    out->count += shift;
}
