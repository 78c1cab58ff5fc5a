#include "analysis/paths/trace/configurations.h"

#include <string.h>

#include "base/macros.h"

configuration_table configurations_usual(uint32_t line)
{
    return (configuration_table){{{{32 << 10, 4, line}, 1.00},
                                  {{32 << 10, 2, line}, 0.58},
                                  {{32 << 10, 1, line}, 0.37},
                                  {{16 << 10, 2, line}, 0.55},
                                  {{16 << 10, 1, line}, 0.35},
                                  {{8 << 10, 1, line}, 0.35}},
                                 6};
}

unsigned configurations_find(const configuration_table *table, cache_shape shape)
{
    unsigned row = 0;
    while (row < table->count && memcmp(&table->rows[row].shape, &shape, sizeof shape) != 0)
        row++;
    return row;
}

unsigned configurations_largest(const configuration_table *table)
{
    unsigned largest = 0;
    for (unsigned row = 1; row < table->count; row++) {
        cache_shape a = table->rows[row].shape, b = table->rows[largest].shape;
        if ((COMPARE(a.size, b.size) ?: COMPARE(a.ways, b.ways) ?: COMPARE(a.line, b.line)) > 0)
            largest = row;
    }
    return largest;
}

const char *configurations_name(arena *memory, const configuration_table *table, unsigned row)
{
    cache_shape shape = table->rows[row].shape;
    const char *size = cache_shape_text(memory, shape);
    const char *name = arena_format(memory, "%.*s%s%uW", (int)strcspn(size, ","), size,
                                    shape.size % 1024 ? "B" : "", shape.ways);
    for (unsigned i = 0; i < table->count; i++)
        if (table->rows[i].shape.line != shape.line)
            return arena_format(memory, "%s%uB", name, shape.line);
    return name;
}
