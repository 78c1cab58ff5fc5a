/* Builds text in a fixed buffer. What does not fit is left out, and the text always ends with a
 * NUL. Async-signal-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf" /* In UTF-8. */

typedef struct {
    char *bytes;
    size_t length, size;
    bool overflowed;
} text;

/* An empty text in the array `buffer`. */
#define TEXT_IN(buffer) text_in(buffer, sizeof(buffer))
text text_in(char *buffer, size_t size);

void text_add(text *out, const char *string);
void text_add_bytes(text *out, const char *bytes, size_t length);

/* Padded with spaces on the left to `width`. */
void text_add_decimal(text *out, uint64_t value, unsigned width);

/* Adds `value` / 10^`decimals`, with that many decimals, padded on the left to `width`. */
void text_add_fixed(text *out, uint64_t value, unsigned decimals, unsigned width);

/* Without a prefix. */
void text_add_hex(text *out, uint64_t value);

/* Adds a name that came from outside. Control characters, direction overrides and bytes that are
 * not UTF-8 become \xNN, so the name cannot act on a terminal. Grows at most fourfold. */
void text_add_printable(text *out, const char *string);

/* The length of the UTF-8 character at `string`, with its value in `code`; 0 if it is malformed. */
size_t text_decode_utf8(const char *string, uint32_t *code);

/* What follows the last slash. */
const char *text_base_name(const char *path);

static inline bool text_starts_with(const char *string, const char *start)
{
    for (; *start && *string == *start; start++)
        string++;
    return !*start;
}
