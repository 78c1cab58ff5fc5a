/* The configurations that an adaptive data cache can take, and what an access costs in each. */
#pragma once

#include "analysis/cache/shape.h"

enum { CONFIGURATION_LIMIT = 32 };

typedef struct {
    cache_shape shape;
    double energy; /* Of an access, in any unit. */
} configuration;

typedef struct {
    configuration rows[CONFIGURATION_LIMIT];
    unsigned count;
} configuration_table;

/* The six of Pokam and Bodin, "An Offline Approach for Whole-Program Paths Analysis using Suffix
 * Arrays". */
configuration_table configurations_usual(uint32_t line);

/* Reads a table as docs/internals/paths.md describes it. `line` is for rows that give none.
 */
bool configurations_read(configuration_table *table, const char *file, uint32_t line, failure *why);

/* The row with that shape, or else `count`. */
unsigned configurations_find(const configuration_table *table, cache_shape shape);

/* The row with the most bytes, and of those the most ways. */
unsigned configurations_largest(const configuration_table *table);

/* "32K4W", with the line, as in "32K4W64B", where the rows differ in that. */
const char *configurations_name(arena *memory, const configuration_table *table, unsigned row);
