/* Embeds the source files that samples or markers touch. */
#include <errno.h>
#include <string.h>

#include "analysis/annotate/source_file.h"
#include "analysis/page/content.h"
#include "base/macros.h"
#include "output/json.h"

/* They keep a page small enough to attach to a mail or a ticket. */
enum { MAX_FILE_BYTES = 2 << 20, MAX_TOTAL_BYTES = 6 << 20 };

/* Sets the entry's `text`, or gives why it has none. */
static const char *embed(symbols *names, const page_file *file, json_t *entry, size_t *room)
{
    arena memory = {0};
    source_file source = source_file_read(names, file->path, MIN(*room, MAX_FILE_BYTES), &memory);
    if (source.text) {
        *room -= strlen(source.text);
        json_put_text(entry, "text", source.text);
        json_put_flag(entry, "changed", file->built_ns && source.modified_ns > file->built_ns);
    }
    arena_free(&memory);
    if (source.error == EFBIG)
        return "A page holds 2 MiB of one file and 6 MiB in all, hottest first.";
    if (source.error == EILSEQ)
        return "It is not a text file.";
    if (source.error)
        return "It could not be read where the page was made. If it has moved, use --source-map.";
    return NULL;
}

static int compare_priorities(const void *left, const void *right)
{
    const page_file *a = *(page_file *const *)left, *b = *(page_file *const *)right;
    return COMPARE(b->has_marker, a->has_marker) ?: COMPARE(b->cost, a->cost) ?: COMPARE(a, b);
}

void sources_describe(page_content *content, bool without_text)
{
    json_t *list = content_add_list(content, "files");
    ARRAY(page_file *) by_priority = {0};
    array_each(file, &content->files) {
        json_array_append_new(list, json_pack("{so}", "path", table_json_string(file->path)));
        if (file != content->files.items)
            array_push(&by_priority, file);
    }
    array_sort(&by_priority, compare_priorities);

    size_t room = MAX_TOTAL_BYTES;
    array_each(file, &by_priority) {
        json_t *entry = json_array_get(list, *file - content->files.items);
        const char *absence = without_text ? "This page was made with --no-source."
                                           : embed(content->names->symbols, *file, entry, &room);
        if (absence)
            json_object_set_new(entry, "absence", json_string(absence));
        else
            content->remarks->source_files++;
    }
    array_free(&by_priority);
}
