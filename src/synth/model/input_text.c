#include "synth/model/input_text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/input_stream.h"
#include "output/table.h"
#include "output/width.h"

#define MAX_BYTES ((size_t)INPUT_MAX_MEGABYTES << 20)

bool input_read(input_bytes *bytes, const char *path, failure *why)
{
    FILE *in = input_stream_open(path, why);
    if (!in)
        return false;
    struct stat status;
    bool fits = fstat(fileno(in), &status) || (size_t)status.st_size <= MAX_BYTES;
    char block[1 << 16];
    /* Stop early at binary data, such as /dev/zero. No encoding of text has four NULs in a row. */
    for (bool is_text = true; is_text && fits && !feof(in) && !ferror(in);) {
        size_t size = fread(block, 1, sizeof block, in);
        array_append(bytes, block, size);
        fits = bytes->count <= MAX_BYTES;
        is_text = !memmem(block, size, "\0\0\0", 4);
    }
    bool is_whole = !ferror(in) || fail(why, "cannot read %s: %m", path);
    fclose(in);
    return is_whole &&
           (fits || fail(why, "%s is larger than the %d MB that a load may have: use fewer slices",
                         path, INPUT_MAX_MEGABYTES));
}

bool input_text_open(input_text *input, const char *name, const char *bytes, size_t size,
                     failure *why)
{
    *input = (input_text){.name = name, .why = why};
    bytes = encoding_to_utf8(&input->memory, bytes, &size);
    char *end = input->text = arena_allocate(&input->memory, size + 1, 1);
    for (size_t i = 0; i < size; i++) {
        if (!bytes[i])
            return input_refuse(input, end, "this is not text: save it as CSV or JSON, in UTF-8");
        if (bytes[i] != '\r')
            *end++ = bytes[i];
        else if (i + 1 == size || bytes[i + 1] != '\n')
            *end++ = '\n';
    }
    return true;
}

bool input_refuse(input_text *input, const char *at, const char *format, ...)
{
    size_t line = 1;
    for (const char *before = input->text; before < at; before++)
        line += *before == '\n';
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(&input->memory, format, arguments);
    va_end(arguments);
    return fail(input->why, "%s, line %zu: %s", input->name, line, message);
}

const char *input_excerpt(input_text *input, const char *piece)
{
    enum { WIDTH = 60, ENOUGH_BYTES = WIDTH * 4 };
    const char *start = arena_copy(&input->memory, piece, strnlen(piece, ENOUGH_BYTES));
    return width_cut_end(&input->memory, table_printable(&input->memory, start), WIDTH);
}
