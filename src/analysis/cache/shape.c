#include "analysis/cache/shape.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

#define CACHE_DIRECTORY "/sys/devices/system/cpu/cpu0/cache"

enum { FIELD_SIZE = 32 };

const char *cache_policy_name(cache_policy policy)
{
    static const char *const names[] = {
        [CACHE_LRU] = "lru", [CACHE_FIFO] = "fifo", [CACHE_RANDOM] = "random"};
    return names[policy];
}

static bool make_shape(uint64_t size, uint64_t ways, uint64_t line, cache_shape *shape,
                       failure *why)
{
    if (line < CACHE_MIN_LINE || line > CACHE_MAX_LINE || (line & (line - 1)))
        return fail(why, "a line is a power of two from %d to %d bytes", CACHE_MIN_LINE,
                    CACHE_MAX_LINE);
    if (ways < 1 || ways > CACHE_MAX_WAYS)
        return fail(why, "a cache has 1 to %d ways", CACHE_MAX_WAYS);
    if (!size || size % (ways * line))
        return fail(why, "its size must be a multiple of ways times line, which is %" PRIu64,
                    ways * line);
    if (size / line > CACHE_MAX_LINES)
        return fail(why, "a cache holds at most %d lines", CACHE_MAX_LINES);
    *shape = (cache_shape){size, (uint32_t)ways, (uint32_t)line};
    return true;
}

bool cache_shape_parse(const char *typed, cache_shape *shape, failure *why)
{
    char fields[3][FIELD_SIZE], rest;
    uint64_t size, ways, line;
    if (sscanf(typed, " %31[^, ] , %31[^, ] , %31[^, ] %c", fields[0], fields[1], fields[2],
               &rest) != 3 ||
        !units_parse_size(fields[0], &size) || !units_parse_count(fields[1], &ways) ||
        !units_parse_size(fields[2], &line))
        return fail(why, "give size,ways,line, such as 32K,8,64");
    return make_shape(size, ways, line, shape, why);
}

const char *cache_shape_text(arena *memory, cache_shape shape)
{
    static const char *const units[] = {"", "K", "M", "G"};
    unsigned unit = 0;
    for (; unit < 3 && shape.size % 1024 == 0; unit++)
        shape.size /= 1024;
    return arena_format(memory, "%" PRIu64 "%s,%u,%u", shape.size, units[unit], shape.ways,
                        shape.line);
}

static bool read_word(unsigned index, const char *name, char word[FIELD_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, CACHE_DIRECTORY "/index%u/%s", index, name);
    FILE *file = fopen(path, "re");
    bool found = file && fscanf(file, "%31s", word) == 1;
    if (file)
        fclose(file);
    return found;
}

static uint64_t read_number(unsigned index, const char *name)
{
    char word[FIELD_SIZE];
    uint64_t number;
    return read_word(index, name, word) && units_parse_size(word, &number) ? number : 0;
}

bool cache_setup_of_machine(cache_setup *setup)
{
    cache_setup found = {0};
    char type[FIELD_SIZE];
    failure impossible;
    /* The kernel lists them from the first level to the last. */
    for (unsigned index = 0; read_word(index, "type", type); index++) {
        cache_shape *shape = read_number(index, "level") > 1    ? &found.ll
                             : strcmp(type, "Instruction") == 0 ? &found.i1
                                                                : &found.d1;
        make_shape(read_number(index, "size"), read_number(index, "ways_of_associativity"),
                   read_number(index, "coherency_line_size"), shape, &impossible);
    }
    static const cache_shape first = {32 << 10, 8, 64}, last = {8 << 20, 16, 64};
    *setup = (cache_setup){found.i1.size ? found.i1 : first, found.d1.size ? found.d1 : first,
                           found.ll.size ? found.ll : last, CACHE_LRU};
    return found.i1.size && found.d1.size && found.ll.size;
}
