#include "analysis/annotate/source_file.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

source_file source_file_read(symbols *names, const char *path, size_t max_bytes, arena *memory)
{
    symbols_source source;
    int error = symbols_read_source(names, path, max_bytes, memory, &source);
    if (error || memchr(source.text, 0, source.size))
        return (source_file){.error = error ?: EILSEQ};
    const char *start = source.text;
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    return (source_file){start, .modified_ns = source.modified_ns};
}
