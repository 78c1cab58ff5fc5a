#include "cli/common/output_flags.h"

enum { TEXT_ROWS = 25 };

bool output_check(const output_options *options, failure *why)
{
    return !options->json || !options->csv ||
           fail(why, "--json and --csv exclude each other: give one");
}

size_t output_limit(const output_options *options)
{
    if (options->limit == UINT64_MAX && output_is_text(options))
        return TEXT_ROWS;
    return options->limit ?: SIZE_MAX;
}

void output_print(const output_options *options, const table *rows, size_t all_rows, json_t *head)
{
    output_print_as(options, rows, all_rows, head, "rows");
}

void output_print_as(const output_options *options, const table *rows, size_t all_rows,
                     json_t *head, const char *key)
{
    if (options->json)
        table_print_json(rows, json_incref(head), key, stdout);
    else if (options->csv)
        table_print_csv(rows, stdout);
    else if (rows->rows.count)
        table_print_text(rows, table_style_for(stdout), stdout);
    if (output_is_text(options) && rows->rows.count < all_rows)
        printf("... and %zu more\n", all_rows - rows->rows.count);
    json_decref(head);
}
