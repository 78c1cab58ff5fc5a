#include "analysis/export/name_table.h"

#include "output/table.h"

uint32_t name_table_number(name_table *names, const char *name)
{
    uint32_t number = map_get(&names->by_address, 0, (uintptr_t)name);
    if (number != MAP_ABSENT)
        return number;
    number = string_pool_number(&names->printable, table_printable(&names->printable.memory, name));
    return map_intern(&names->by_address, 0, (uintptr_t)name, number);
}

void name_table_free(name_table *names)
{
    string_pool_free(&names->printable);
    map_free(&names->by_address);
}
