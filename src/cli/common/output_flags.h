/* The flags that say how a command prints its table. */
#pragma once

#include "base/failure.h"
#include "cli/common/flags.h"
#include "output/table.h"

/* Start from OUTPUT_DEFAULTS. */
typedef struct {
    uint64_t limit;
    bool json, csv;
} output_options;

#define OUTPUT_DEFAULTS ((output_options){.limit = UINT64_MAX})

/* Rows for a table of flags. `at` is the offset of an output_options. */
/* clang-format off */
#define OUTPUT_FLAGS(at)                                                                           \
    {"limit", 'n', FLAG_COUNT, (at) + offsetof(output_options, limit), "N",                        \
     "show N rows, or all with 0 (default: 25 in text)"},                                          \
    {"json", 0, FLAG_SWITCH, (at) + offsetof(output_options, json), NULL, "print JSON"},           \
    {"csv", 0, FLAG_SWITCH, (at) + offsetof(output_options, csv), NULL, "print CSV"}
/* clang-format on */

/* A failure is wrong usage. */
bool output_check(const output_options *options, failure *why);

static inline bool output_is_text(const output_options *options)
{
    return !options->json && !options->csv;
}

/* How many rows to print. */
size_t output_limit(const output_options *options);

/* Prints the table on stdout, and releases `head`. Text says so if `all_rows` are not all there. */
void output_print(const output_options *options, const table *rows, size_t all_rows, json_t *head);

/* The same, where JSON has the rows under another key than "rows". */
void output_print_as(const output_options *options, const table *rows, size_t all_rows,
                     json_t *head, const char *key);
