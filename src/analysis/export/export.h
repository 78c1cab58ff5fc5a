/* Writes costs in the formats of other tools. docs/internals/exports.md describes what each holds.
 */
#pragma once

#include <stdio.h>

#include "analysis/profile/stack_costs.h"

typedef struct {
    const stack_costs *costs;
    /* What they were made from, for a format that `needs_times`. */
    const recording *run;
    const selection *chosen;
    code_names *names;
} export_source;

typedef struct {
    const char *name;
    const char *reader;      /* A tool that opens it. */
    const char *patterns[4]; /* The usual names of its files, for fnmatch(). */
    symbols_detail detail;
    bool is_binary, needs_times;
    bool takes_calls; /* It has no need of whole stacks, if it gets stack_calls. */
    void (*write)(const export_source *source, FILE *out);
    bool (*recognises)(const char *start, size_t size);
} export_format;

#define EXPORT_FORMAT_NAMES "folded|pprof|perfetto|callgrind"

/* In the order of those names. */
extern const export_format export_formats[];

/* The format that a file's name suggests, or NULL. */
const export_format *export_format_for(const char *path);

/* Replaces only an empty file or an earlier export. "-" is stdout. */
bool export_save(const char *path, const export_format *format, const export_source *source,
                 failure *why);
