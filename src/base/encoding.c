#include "base/encoding.h"

#include <iconv.h>
#include <string.h>

#include "base/text.h"

static bool starts_with(const char *bytes, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static const char *convert_utf16(arena *memory, const char *bytes, size_t *size)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return bytes;
    size_t left = *size, room = *size * 2;
    char *in = (char *)bytes, *start = arena_allocate(memory, room, 1), *out = start;
    if (iconv(converter, &in, &left, &out, &room) != (size_t)-1) {
        bytes = start;
        *size = (size_t)(out - start);
    }
    iconv_close(converter);
    return bytes;
}

const char *encoding_to_utf8(arena *memory, const char *bytes, size_t *size)
{
    if (starts_with(bytes, *size, "\xff\xfe") || starts_with(bytes, *size, "\xfe\xff"))
        bytes = convert_utf16(memory, bytes, size);
    size_t mark = starts_with(bytes, *size, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    *size -= mark;
    return mark ? bytes + mark : bytes;
}
