#include "perf/core_kinds.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

enum { PMU_TYPE_SHIFT = 32 }; /* Older headers lack PERF_PMU_TYPE_SHIFT. */

/* Reads the first line of one of a PMU's files. */
static bool read_line(int folder, const char *pmu, const char *file, char *line, size_t size)
{
    char buffer[NAME_MAX + 16];
    text path = TEXT_IN(buffer);
    text_add(&path, pmu);
    text_add(&path, file);
    int opened = openat(folder, buffer, O_RDONLY | O_CLOEXEC);
    if (opened < 0)
        return false;
    ssize_t length = read(opened, line, size - 1);
    close(opened);
    line[length > 0 ? length : 0] = '\0';
    line[strcspn(line, "\n")] = '\0';
    return *line;
}

/* A PMU that serves some of the cores lists them in "cpus". Those outside the cores do not. */
static void add_if_core(core_kinds *kinds, int folder, const char *pmu)
{
    char line[16];
    uint64_t type;
    if (kinds->count == MAX_CORE_KINDS || !read_line(folder, pmu, "/cpus", line, sizeof line) ||
        !read_line(folder, pmu, "/type", line, sizeof line) || !units_parse_count(line, &type))
        return;
    unsigned at = kinds->count++;
    for (; at && kinds->types[at - 1] > type; at--)
        kinds->types[at] = kinds->types[at - 1];
    kinds->types[at] = (uint32_t)type;
}

core_kinds core_kinds_find(const char *directory)
{
    core_kinds kinds = {0};
    int folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return ONE_CORE_KIND;
    _Alignas(struct dirent64) char entries[2048];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            add_if_core(&kinds, folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return kinds.count > 1 ? kinds : ONE_CORE_KIND;
}

bool core_kinds_encode(const core_kinds *kinds, unsigned index, const event *which, event *result)
{
    *result = *which;
    if (which->type == PERF_TYPE_HARDWARE || which->type == PERF_TYPE_HW_CACHE) {
        result->config |= (uint64_t)kinds->types[index] << PMU_TYPE_SHIFT;
        return true;
    }
    if (which->type == PERF_TYPE_RAW && which->suits_every_core) {
        result->type = kinds->types[index] ?: PERF_TYPE_RAW;
        return true;
    }
    unsigned owner = kinds->count - 1;
    while (owner && kinds->types[owner] != which->type)
        owner--;
    return index == owner;
}
