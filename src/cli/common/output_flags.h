/* The flags that say how a command prints its table. */
#pragma once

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

/* Exits on wrong usage. */
void output_check(const output_options *options);

static inline bool output_is_text(const output_options *options)
{
    return !options->json && !options->csv;
}

/* How many rows to print. */
size_t output_limit(const output_options *options);

/* Cuts the table to that limit, and prints it in the chosen form. JSON has the fields of `head`,
 * and then the rows under `key`. Releases `head`. */
void output_print(const output_options *options, table *rows, json_t *head, const char *key);
