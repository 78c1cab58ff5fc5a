#include "cli/mem/set_picture.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/text.h"
#include "output/print.h"
#include "output/table.h"

/* A usual D1 has 64 sets, and four variables leave room on the screen for the table. */
enum { COLUMNS = 64, VARIABLES = 4 };

typedef struct {
    const variables_variable *variable;
    uint64_t hits[COLUMNS], misses[COLUMNS];
    uint64_t all_misses;
} strip;

typedef ARRAY(strip) strip_list;

static int compare_strips(const void *left, const void *right)
{
    const strip *a = left, *b = right;
    return COMPARE(b->all_misses, a->all_misses);
}

static strip_list gather_strips(const memory_profile *result, uint64_t sets_per_column)
{
    strip_list strips = {0};
    map numbers = {0};
    array_each(cell, &result->cells) {
        uint32_t number = map_intern(&numbers, 0, cell->variable->index, strips.count);
        array_extend(&strips, (size_t)number + 1);
        strip *own = &strips.items[number];
        uint64_t misses = memory_counts_d1_misses(&cell->counts);
        own->variable = cell->variable;
        own->hits[cell->number / sets_per_column] += memory_counts_accesses(&cell->counts) - misses;
        own->misses[cell->number / sets_per_column] += misses;
        own->all_misses += misses;
    }
    map_free(&numbers);
    array_sort(&strips, compare_strips);
    return strips;
}

static uint64_t highest_of(const uint64_t *values)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < COLUMNS; i++)
        highest = MAX(highest, values[i]);
    return highest;
}

static void print_bars(const char *label, const uint64_t *values, size_t count)
{
    double highest = (double)MAX(highest_of(values), 1);
    char bars[COLUMNS * sizeof "█"];
    text line = TEXT_IN(bars);
    for (size_t i = 0; i < count; i++)
        text_add(&line, table_bar((double)values[i] / highest));
    print_line("  %-6s │%s│", label, bars);
}

static void print_strip(arena *memory, const strip *own, size_t columns)
{
    print_prose("%s: up to %s hits and %s misses", own->variable->name,
                table_count_text(memory, highest_of(own->hits)),
                table_count_text(memory, highest_of(own->misses)));
    print_bars("hits", own->hits, columns);
    print_bars("misses", own->misses, columns);
}

void set_picture_print(const memory_profile *result)
{
    uint64_t sets = cache_shape_sets(result->query.simulation.caches.d1);
    uint64_t sets_per_column = howmany(sets, COLUMNS), columns = howmany(sets, sets_per_column);
    strip_list strips = gather_strips(result, sets_per_column);
    arena memory = {0};
    print_line("Sets 0 to %" PRIu64 " of D1, %" PRIu64 " to a bar:", sets - 1, sets_per_column);
    for (size_t i = 0; i < MIN(strips.count, VARIABLES); i++)
        print_strip(&memory, &strips.items[i], columns);
    print_blank();
    arena_free(&memory);
    array_free(&strips);
}
