/* Numbers distinct names from 0, and keeps each as printable UTF-8 on one line, which is what
 * every reader of an export can take. A zeroed table is empty and ready. */
#pragma once

#include "base/string_pool.h"

typedef struct {
    string_pool printable;
    map by_address;
} name_table;

/* `name` must stay as it is for as long as the table is in use. */
uint32_t name_table_number(name_table *names, const char *name);

static inline const char *name_table_at(const name_table *names, uint32_t number)
{
    return names->printable.strings.items[number];
}

static inline size_t name_table_count(const name_table *names)
{
    return names->printable.strings.count;
}

void name_table_free(name_table *names);
