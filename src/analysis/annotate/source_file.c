#include "analysis/annotate/source_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/input_file.h"

source_file source_file_read(const char *path, size_t max_bytes, arena *memory)
{
    struct stat status;
    int file = input_file_open(path, 0, &status);
    if (file < 0)
        return (source_file){.error = errno};
    if ((size_t)status.st_size > max_bytes) {
        close(file);
        return (source_file){.error = EFBIG};
    }
    decoder bytes = input_file_read(file, &status, memory);
    if (bytes.failed || memchr(bytes.at, 0, bytes.end - bytes.at))
        return (source_file){.error = EILSEQ};
    const char *start = (const char *)bytes.at;
    if (strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        start += strlen(BYTE_ORDER_MARK);
    return (source_file){start, .modified_ns = input_file_modified_ns(&status)};
}
