#include "cli/common/output_flags.h"

#include "cli/common/message.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/print.h"

enum { TEXT_ROWS = 25 }; /* With the lines around them, about one screen. */

void output_check(const output_options *options)
{
    if (options->json && options->csv)
        usage_error("--json and --csv exclude each other: give one");
}

size_t output_limit(const output_options *options)
{
    if (options->limit == UINT64_MAX && output_is_text(options))
        return TEXT_ROWS;
    return options->limit ?: SIZE_MAX;
}

void output_print(const output_options *options, table *rows, json_t *head, const char *key)
{
    table_keep(rows, output_limit(options));
    if (options->json)
        json_print_table(json_incref(head), key, rows);
    else if (options->csv)
        csv_print_table(rows);
    else
        print_table(rows);
    json_decref(head);
}
