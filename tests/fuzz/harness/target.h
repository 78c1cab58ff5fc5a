/* What a fuzz target is. Each tests/fuzz/NAME.c defines one, and becomes a libFuzzer program.
 *
 * An input's first byte chooses a variant, most often the command that reads it. Each input is
 * tried in an empty directory, and nothing that it names is looked for anywhere else. */
#pragma once

#include <stdio.h>

#include "base/macros.h"
#include "symbols/bytes.h"

typedef struct {
    size_t variant_count; /* Add new ones at the end: kept findings name theirs by number. */
    void (*run)(size_t variant, decoder input);

    /* Seeds are the files in tests/fuzz/seeds/NAME, and the fixtures that match this pattern, if
     * there is one. Those that are directories need `flatten`, which is called inside them. */
    const char *fixtures;
    void (*flatten)(FILE *seed);
} fuzz_target;

extern const fuzz_target target;

/* A finding, unless the condition holds. */
#define expect(condition, ...) ((condition) ? (void)0 : target_report(__VA_ARGS__))
_Noreturn void target_report(const char *format, ...) __attribute__((format(printf, 1, 2)));

void target_write(const char *path, decoder content);

/* The caller frees `at`. */
decoder target_read(const char *path);
