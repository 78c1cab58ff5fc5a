#include "format/header.h"

#include "format/codec.h"

/* A word is a value (52 bits), a flag, and a check (11 bits). 52 bits hold 52 days in nanoseconds.
 * A larger value sets the flag and loses its 12 low bits, which are then 4 microseconds. */
enum { CHECK_BITS = 11, VALUE_BITS = 52, DROPPED_BITS = 64 - VALUE_BITS };

/* The largest prime that fits the check. No change to one byte of a value is a multiple of it. */
enum { CHECK_PRIME = 2039 };

/* The check is never 0, so a word that was overwritten with zeros fails it. */
static uint64_t with_check(uint64_t content)
{
    return content << CHECK_BITS | (content % CHECK_PRIME + 1);
}

static uint64_t pack(uint64_t value)
{
    return with_check(value >> VALUE_BITS ? (value >> DROPPED_BITS) << 1 | 1 : value << 1);
}

static uint64_t unpack(uint64_t bits)
{
    uint64_t content = bits >> CHECK_BITS;
    return content >> 1 << (content & 1 ? DROPPED_BITS : 0);
}

uint64_t checked_get(const checked_word *word)
{
    return unpack(word->bits);
}

void checked_set(checked_word *word, uint64_t value)
{
    word->bits = pack(value);
}

void checked_add(checked_word *word, uint64_t amount)
{
    uint64_t seen = word->bits;
    while (!atomic_compare_exchange_weak(&word->bits, &seen, pack(unpack(seen) + amount))) {
    }
}

void checked_raise(checked_word *word, uint64_t value)
{
    uint64_t seen = word->bits;
    while (value > unpack(seen) && !atomic_compare_exchange_weak(&word->bits, &seen, pack(value))) {
    }
}

uint64_t checked_or(checked_word *word, uint64_t bits)
{
    uint64_t seen = word->bits;
    while ((bits & ~unpack(seen)) &&
           !atomic_compare_exchange_weak(&word->bits, &seen, pack(unpack(seen) | bits))) {
    }
    return unpack(seen);
}

enum {
    CHANGING_OFFSET = offsetof(process_header, chunks),
    CHANGING_WORDS = (sizeof(process_header) - CHANGING_OFFSET) / sizeof(checked_word),
};

static checked_word *changing_words(process_header *header)
{
    return (checked_word *)((char *)header + CHANGING_OFFSET);
}

/* The start depends on the version, so that a changed version is noticed too. */
uint32_t header_checksum(const process_header *header)
{
    size_t start = offsetof(process_header, flags);
    return checksum_add(CHECKSUM_START + header->version - 1, (const char *)header + start,
                        CHANGING_OFFSET - start);
}

void header_seal(process_header *header)
{
    header->checksum = header_checksum(header);
    checked_word *words = changing_words(header);
    for (size_t i = 0; header->version > 1 && i < CHANGING_WORDS; i++)
        if (!words[i].bits)
            checked_set(&words[i], 0);
}

/* Version 1 has the same fields in the same order, with no checks; its first four have 32 bits. */
static void convert_version_1(checked_word *words)
{
    for (size_t i = CHANGING_WORDS; i-- > 4;)
        checked_set(&words[i], words[i - 2].bits);
    for (size_t i = 4; i-- > 0;)
        checked_set(&words[i], (uint32_t)(words[i / 2].bits >> i % 2 * 32));
}

bool header_recover(process_header *header)
{
    checked_word *words = changing_words(header);
    if (header->version == 1)
        convert_version_1(words);
    for (checked_word *added = &header->keep_ns; added < words + CHANGING_WORDS; added++)
        if (!added->bits)
            checked_set(added, 0);
    bool is_whole = true;
    for (size_t i = 0; i < CHANGING_WORDS; i++) {
        if (words[i].bits != with_check(words[i].bits >> CHECK_BITS)) {
            checked_set(&words[i], 0);
            is_whole = false;
        }
    }
    return is_whole;
}
