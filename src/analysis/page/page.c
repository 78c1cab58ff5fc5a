#include "analysis/page/page.h"

#include <string.h>

#include "analysis/page/content.h"
#include "base/text.h"
#include "output/output_file.h"
#include "output/table.h"

/* src/explorer, as one text. The recordings go where it says DATA_PLACE. */
extern const char page_template[];

#define DATA_PLACE "<!-- recordings -->"
#define SIGNATURE "<!doctype html>\n<!-- sect explorer -->\n"

static bool print_page(FILE *out, const page_request *request, page_remarks *remarks, failure *why)
{
    /* Stacks with inlined functions would match none of those without. */
    bool folds_inlines = false;
    for (size_t i = 0; request->directory_count > 1 && i < request->directory_count; i++)
        folds_inlines = folds_inlines || content_lacks_binary(request->directories[i], request);

    const char *place = strstr(page_template, DATA_PLACE);
    fwrite(page_template, 1, place - page_template, out);
    for (size_t i = 0; i < request->directory_count; i++) {
        fputs("<script type=\"text/plain\" class=\"recording\">", out);
        if (!content_print(request->directories[i], request, folds_inlines, remarks, out, why))
            return false;
        fputs("</script>\n", out);
    }
    fputs(place + strlen(DATA_PLACE), out);
    return true;
}

static bool is_page(const char *start, size_t size)
{
    return size >= strlen(SIGNATURE) && memcmp(start, SIGNATURE, strlen(SIGNATURE)) == 0;
}

static const output_kind page_kind = {"a page", is_page, .is_private = true};

bool page_save(const char *path, const page_request *request, page_remarks *remarks, failure *why)
{
    output_file file;
    if (!output_file_open(&file, path, &page_kind, why))
        return false;
    if (print_page(file.stream, request, remarks, why))
        return output_file_commit(&file, why);
    output_file_abandon(&file);
    return false;
}

bool page_save_described(const char *path, const char *kind,
                         json_t *(*describe)(void *context, failure *why), void *context,
                         failure *why)
{
    output_file file;
    if (!output_file_open(&file, path, &page_kind, why))
        return false;
    json_t *head = describe(context, why);
    if (!head) {
        output_file_abandon(&file);
        return false;
    }
    const char *place = strstr(page_template, DATA_PLACE);
    fwrite(page_template, 1, place - page_template, file.stream);
    fprintf(file.stream, "<script type=\"text/plain\" class=\"%s\">", kind);
    columns_print(&(column_set){0}, head, file.stream);
    fprintf(file.stream, "</script>\n%s", place + strlen(DATA_PLACE));
    json_decref(head);
    return output_file_commit(&file, why);
}

json_t *page_path_json(const char *directory)
{
    arena memory = {0};
    char *path = arena_format(&memory, "%s%s", *directory == '-' ? "./" : "", directory);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
        path[--end] = '\0';
    /* These would say nothing as a title. */
    const char *last = text_base_name(path);
    char *resolved =
        strcmp(last, ".") == 0 || strcmp(last, "..") == 0 ? realpath(path, NULL) : NULL;
    json_t *described = table_json_string(resolved ?: path);
    free(resolved);
    arena_free(&memory);
    return described;
}

void page_remarks_free(page_remarks *remarks)
{
    array_free(&remarks->warnings);
    arena_free(&remarks->memory);
}
