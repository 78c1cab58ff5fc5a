#include "symbols/debug_lines.h"

#include "symbols/line_program.h"

struct debug_lines {
    decoder program;
    const char *directory;
    char **files;
    Dwarf_Signed file_count;
    uint64_t first_file; /* The number of files[0]. */
    bool has_rows;
    span_list rows;
};

/* In DWARF 5 the first directory is the compiler's own, and where that is relative libdwarf puts it
 * under itself: "./io/./io/read.c". */
static const char *without_doubled_directory(const char *path, const char *directory)
{
    size_t length = strlen(directory ?: "");
    for (size_t at = 0; at <= length + 1; at += length + 1)
        if (!length || strncmp(path + at, directory, length) != 0 || path[at + length] != '/')
            return path;
    return path + length + 1;
}

static struct debug_lines *lines_of(debug_unit *unit)
{
    if (unit->lines)
        return unit->lines;
    struct debug_lines *lines = unit->lines = memory_allocate(1, sizeof *lines);
    lines->program = debug_unit_line_program(unit);
    if (!bytes_left(lines->program))
        return lines;
    lines->directory = unit->entry.fields[ENTRY_DIRECTORY].string;
    lines->first_file = line_program_first_file(lines->program);

    int status = line_program_has_sound_files(lines->program)
                     ? dwarf_srcfiles(unit->root, &lines->files, &lines->file_count, LIBDWARF_QUIET)
                     : DW_DLV_ERROR;
    if (status != DW_DLV_OK)
        lines->file_count = 0;
    unit->list->file->is_damaged |= status == DW_DLV_ERROR;
    return lines;
}

static const char *file_numbered(const struct debug_lines *lines, uint64_t number)
{
    uint64_t index = number - lines->first_file;
    return index < (uint64_t)lines->file_count
               ? without_doubled_directory(lines->files[index], lines->directory)
               : NULL;
}

const char *debug_lines_file(debug_unit *unit, entry_value number)
{
    if (number.kind != VALUE_NUMBER)
        return NULL;
    return file_numbered(lines_of(unit->skeleton ?: unit), number.number);
}

source_place debug_lines_find(debug_unit *unit, uint64_t address)
{
    unit = unit->skeleton ?: unit;
    struct debug_lines *lines = lines_of(unit);
    if (!lines->has_rows && bytes_left(lines->program)) {
        if (!line_program_run(lines->program, unit->list->first_code, &lines->rows))
            unit->list->file->is_damaged = true;
        spans_sort(&lines->rows);
    }
    lines->has_rows = true;

    const span *row = spans_find(&lines->rows, address);
    return row ? (source_place){file_numbered(lines, row->value >> 32), (uint32_t)row->value}
               : (source_place){0};
}

void debug_lines_free(debug_unit *unit)
{
    if (unit->lines)
        array_free(&unit->lines->rows);
    free(unit->lines);
    unit->lines = NULL;
}
