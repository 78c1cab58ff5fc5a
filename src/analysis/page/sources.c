/* Embeds the source files that samples or markers touch. */
#include <string.h>
#include <unistd.h>

#include "analysis/page/content.h"
#include "base/macros.h"
#include "output/table.h"
#include "symbols/input_file.h"

enum { MAX_FILE_BYTES = 2 << 20, MAX_TOTAL_BYTES = 6 << 20 };

/* Sets the entry's `text`, or gives why it has none. */
static const char *embed(const page_file *file, json_t *entry, size_t *room)
{
    struct stat status;
    int descriptor = input_file_open(file->path, 0, &status);
    if (descriptor < 0)
        return "It could not be read where the page was made. If it has moved, use --source-map.";
    if ((size_t)status.st_size > MIN(*room, MAX_FILE_BYTES)) {
        close(descriptor);
        return "A page holds 2 MiB of one file and 6 MiB in all, hottest first.";
    }
    arena memory = {0};
    decoder bytes = input_file_read(descriptor, &status, &memory);
    size_t size = bytes.end - bytes.at;
    bool is_text = !bytes.failed && !memchr(bytes.at, 0, size);
    if (is_text) {
        *room -= MIN(*room, size);
        bool changed = file->built_ns && input_file_modified_ns(&status) > file->built_ns;
        json_object_set_new(entry, "text", table_json_string((const char *)bytes.at));
        json_object_set_new(entry, "changed", json_boolean(changed));
    }
    arena_free(&memory);
    return is_text ? NULL : "It is not a text file.";
}

static int compare_claims(const void *left, const void *right)
{
    const page_file *a = *(page_file *const *)left, *b = *(page_file *const *)right;
    return COMPARE(b->has_marker, a->has_marker) ?: COMPARE(b->cost, a->cost) ?: COMPARE(a, b);
}

void sources_describe(page_content *content, bool without_text)
{
    json_t *list = content_add_list(content, "files");
    ARRAY(page_file *) claims = {0};
    array_each(file, &content->files) {
        json_array_append_new(list, json_pack("{so}", "path", table_json_string(file->path)));
        if (file != content->files.items)
            array_push(&claims, file);
    }
    array_sort(&claims, compare_claims);

    size_t room = MAX_TOTAL_BYTES;
    array_each(file, &claims) {
        json_t *entry = json_array_get(list, *file - content->files.items);
        const char *absence =
            without_text ? "This page was made with --no-source." : embed(*file, entry, &room);
        if (absence)
            json_object_set_new(entry, "absence", json_string(absence));
        else
            content->remarks->source_files++;
    }
    array_free(&claims);
}
