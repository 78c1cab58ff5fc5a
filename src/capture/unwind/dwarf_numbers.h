/* The encodings of numbers that DWARF has beyond decode_number(), which reads unsigned LEB128. As
 * there, reading past the end gives 0 and sets `failed`. */
#pragma once

#include "format/codec.h"

/* A little-endian number of 1 to 8 bytes. */
static inline uint64_t dwarf_unsigned(decoder *in, unsigned size)
{
    if ((size_t)(in->end - in->at) < size) {
        in->failed = true;
        return 0;
    }
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)*in->at++ << 8 * i;
    return value;
}

static inline int64_t dwarf_sign_extend(uint64_t value, size_t bits)
{
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static inline int64_t dwarf_signed(decoder *in, unsigned size)
{
    return dwarf_sign_extend(dwarf_unsigned(in, size), (size_t)size * 8);
}

static inline int64_t dwarf_signed_leb128(decoder *in)
{
    const uint8_t *start = in->at;
    uint64_t value = decode_number(in);
    return dwarf_sign_extend(value, (size_t)(in->at - start) * 7);
}
