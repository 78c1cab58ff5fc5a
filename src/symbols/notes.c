#include "symbols/notes.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void notes_add(const module_notes *notes, notes_level level, const char *format, ...)
{
    note_list *list = notes->list;
    uint32_t fresh = list->all.count;
    if (map_intern(&list->said, notes->module_number, (uintptr_t)format, fresh) != fresh)
        return;

    char line[3 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    symbols_note *note = arena_allocate(&list->memory, 1, sizeof *note);
    *note = (symbols_note){.module = notes->module,
                           .is_warning = level == NOTES_WARNING,
                           .text = arena_string(&list->memory, line)};
    array_push(&list->all, note);
}

void notes_free(note_list *list)
{
    arena_free(&list->memory);
    array_free(&list->all);
    map_free(&list->said);
}
