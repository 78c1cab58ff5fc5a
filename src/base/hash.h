/* Hash functions. Async-signal-safe. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Spreads every bit of `value` over the result. One to one. */
static inline uint64_t hash_mix(uint64_t value)
{
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
    value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
    return value ^ value >> 32;
}

static inline uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash_mix(hash);
}

/* Of at most `limit` bytes of a string. */
static inline uint64_t hash_string(const char *string, size_t limit)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < limit && string[i]; i++)
        hash = (hash ^ (uint8_t)string[i]) * 0x100000001b3;
    return hash_mix(hash);
}
