#include "analysis/annotate/listing.h"

#include <ctype.h>
#include <string.h>

enum { TAB_STOP = 8 };

void listing_remark(annotation_remarks *remarks, const char *line)
{
    array_each(known, remarks)
        if (strcmp(*known, line) == 0)
            return;
    array_push(remarks, line);
}

const char *listing_copy_line(arena *memory, const char *line, size_t length)
{
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    size_t tabs = 0, used = 0;
    for (size_t i = 0; i < length; i++)
        tabs += line[i] == '\t';
    char *copy = arena_allocate(memory, length + tabs * TAB_STOP + 1, 1);
    for (size_t i = 0; i < length; i++) {
        copy[used++] = (char)(line[i] == '\t' ? ' ' : line[i]);
        while (line[i] == '\t' && used % TAB_STOP)
            copy[used++] = ' ';
    }
    return copy;
}
