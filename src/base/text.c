#include "base/text.h"

static const char digits[] = "0123456789abcdef";

text text_in(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (text){.bytes = buffer, .size = size};
}

static void add_byte(text *out, char byte)
{
    if (out->length + 1 == out->size) {
        out->overflowed = true;
        return;
    }
    out->bytes[out->length++] = byte;
    out->bytes[out->length] = '\0';
}

void text_add(text *out, const char *string)
{
    while (*string && !out->overflowed)
        add_byte(out, *string++);
}

void text_add_bytes(text *out, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        add_byte(out, bytes[i]);
}

static void add_number(text *out, uint64_t value, unsigned base, unsigned decimals, unsigned width)
{
    char reversed[32];
    unsigned length = 0;
    do {
        if (decimals && length == decimals)
            reversed[length++] = '.';
        reversed[length++] = digits[value % base];
        value /= base;
    } while (value || length <= decimals);

    for (; width > length; width--)
        add_byte(out, ' ');
    while (length)
        add_byte(out, reversed[--length]);
}

void text_add_decimal(text *out, uint64_t value, unsigned width)
{
    add_number(out, value, 10, 0, width);
}

void text_add_fixed(text *out, uint64_t value, unsigned decimals, unsigned width)
{
    add_number(out, value, 10, decimals, width);
}

void text_add_hex(text *out, uint64_t value)
{
    add_number(out, value, 16, 0, 0);
}

size_t text_decode_utf8(const char *string, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)string;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_printable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !control && !reorders;
}

void text_add_printable(text *out, const char *string)
{
    while (*string && !out->overflowed) {
        uint32_t code;
        size_t length = text_decode_utf8(string, &code);
        if (length && is_printable(code)) {
            text_add_bytes(out, string, length);
            string += length;
        } else {
            uint8_t byte = (uint8_t)*string++;
            text_add_bytes(out, (char[]){'\\', 'x', digits[byte >> 4], digits[byte & 15]}, 4);
        }
    }
}

const char *text_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}
