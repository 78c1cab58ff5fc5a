/* The fields of records. A number is unsigned LEB128; a string is its length and its bytes.
 * Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/recording.h"

enum { MAX_NUMBER_BYTES = 10, MAX_COUNTER_SET_BYTES = (2 + COUNTER_LIMIT) * MAX_NUMBER_BYTES };

/* Each encoder writes at `out`, which must have room, and returns the end of what it wrote. */
static inline uint8_t *encode_number(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

uint8_t *encode_string(uint8_t *out, const void *bytes, size_t length);
uint8_t *encode_counter_set(uint8_t *out, const counter_set *counters);

/* Maps 0, -1, 1, -2... to 0, 1, 2, 3... */
static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Bytes to read. Reading past them gives zeros and sets `failed`, so check once, at the end. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} decoder;

static inline uint64_t decode_number(decoder *in)
{
    const uint8_t *at = in->at, *end = in->end;
    if (at < end && *at < 0x80) {
        in->at = at + 1;
        return *at;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && at < end; shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            in->at = at;
            return value;
        }
    }
    in->at = at;
    in->failed = true;
    return 0;
}

/* The bytes of a string, or the fields of a record. */
static inline decoder decode_string(decoder *in)
{
    uint64_t length = decode_number(in);
    if (length > (uint64_t)(in->end - in->at)) {
        in->failed = true;
        length = 0;
    }
    in->at += length;
    return (decoder){.at = in->at - length, .end = in->at, .failed = in->failed};
}

void decode_counter_set(decoder *in, counter_set *counters);

/* 32-bit FNV-1a. Start with CHECKSUM_START, and pass a result back in to add more bytes. */
#define CHECKSUM_START 0x811c9dc5U
static inline uint32_t checksum_add(uint32_t checksum, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        checksum = (checksum ^ ((const uint8_t *)bytes)[i]) * 0x01000193;
    return checksum;
}
