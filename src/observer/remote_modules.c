#include "observer/remote_modules.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

/* Compiled code that is in no file would otherwise have us read the list of mappings at each look.
 */
#define RETRY_DELAY_NS (100 * NS_PER_MS)

/* A JIT can report any number of mappings. Past this many, its oldest give way. */
enum { MAX_MAPPINGS = 4096 };

static void drop_known(remote_modules *all, size_t index)
{
    remote_module_free(all->known.items[index]);
    all->known.items[index] = all->known.items[--all->known.count];
}

static void drop_replaced_modules(remote_modules *all, const code_mapping *by)
{
    for (size_t i = all->known.count; i-- > 0;) {
        const remote_module *in = all->known.items[i];
        if (by->start < in->loaded.end && in->loaded.start < by->end &&
            (by->inode != in->origin.inode ||
             by->start - by->offset != in->origin.start - in->origin.offset))
            drop_known(all, i);
    }
}

static void drop_covered_mappings(remote_modules *all, const code_mapping *by)
{
    size_t kept = 0;
    bool is_full = all->mappings.count >= MAX_MAPPINGS;
    array_each(old, &all->mappings) {
        bool gives_way = is_full && !*old->is.path;
        is_full &= !gives_way;
        if (gives_way || (by->start <= old->is.start && old->is.end <= by->end))
            free(old->is.path);
        else
            all->mappings.items[kept++] = *old;
    }
    all->mappings.count = kept;
}

static void list_mapping(remote_modules *all, code_mapping range)
{
    static const char deleted[] = " (deleted)";
    const char *path = range.path;
    size_t length = strlen(path), mark = sizeof deleted - 1;
    if (length > mark && !strcmp(path + length - mark, deleted))
        length -= mark;
    if ((*path != '/' || text_starts_with(path, "//")) && strcmp(path, "[vdso]") != 0)
        length = 0;
    range.path = memcpy(memory_allocate(length + 1, 1), path, length);
    drop_covered_mappings(all, &range);
    array_push(&all->mappings, (listed_mapping){range, false});
}

void remote_modules_add(remote_modules *all, const code_mapping *range)
{
    /* Otherwise a walk may be using them, and their memory tells when they are gone. */
    if (all->source.is_reported)
        drop_replaced_modules(all, range);
    list_mapping(all, *range);
}

/* A line reads "START-END r-xp OFFSET DEVICE INODE PATH". */
void remote_modules_list(remote_modules *all)
{
    char name[32], line[PATH_MAX + 128];
    snprintf(name, sizeof name, "/proc/%d/maps", all->source.pid);
    FILE *maps = fopen(name, "re");
    while (maps && fgets(line, sizeof line, maps)) {
        char *at;
        code_mapping range = {.start = strtoull(line, &at, 16)};
        if (*at != '-')
            continue;
        range.end = strtoull(at + 1, &at, 16);
        if (strlen(at) < strlen(" r-xp ") || at[strlen(" r-")] != 'x')
            continue;
        range.offset = strtoull(at + strlen(" r-xp"), &at, 16);
        range.inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
        range.path = at + strspn(at, " ");
        *strchrnul(range.path, '\n') = '\0';
        remote_modules_add(all, &range);
    }
    if (maps)
        fclose(maps);
}

bool remote_modules_has(const remote_modules *all, const char *name)
{
    array_each(range, &all->mappings)
        if (!strcmp(text_base_name(range->is.path), name))
            return true;
    return false;
}

static listed_mapping *mapping_at(const remote_modules *all, uint64_t address)
{
    for (size_t i = all->mappings.count; i-- > 0;) {
        listed_mapping *range = &all->mappings.items[i];
        if (address >= range->is.start && address < range->is.end)
            return range;
    }
    return NULL;
}

bool remote_modules_is_generated(const remote_modules *all, uint64_t address)
{
    const listed_mapping *range = mapping_at(all, address);
    return range && !*range->is.path;
}

static remote_module *load_at(remote_modules *all, uint64_t address)
{
    listed_mapping *range = mapping_at(all, address);
    if (!range || !*range->is.path || range->is_unreadable)
        return NULL;
    remote_module *in = remote_module_load(&all->source, &range->is);
    if (in && module_holds(&in->loaded, address) &&
        (in->loaded.id = module_table_id(all->numbers, in->identity))) {
        in->checked_in = all->walk;
        return *array_push(&all->known, in);
    }
    range->is_unreadable = !in || module_holds(&in->loaded, address);
    if (in)
        remote_module_free(in);
    return NULL;
}

/* Another library may have been loaded in its place. */
static bool is_still_there(const remote_modules *all, remote_module *which)
{
    if (!all->source.is_reported && which->checked_in != all->walk &&
        !remote_module_is_loaded(which, all->source.memory))
        return false;
    which->checked_in = all->walk;
    return true;
}

remote_module *remote_modules_find(remote_modules *all, uint64_t address)
{
    bool was_replaced = false;
    for (size_t i = all->known.count; i-- > 0;) {
        if (!module_holds(&all->known.items[i]->loaded, address))
            continue;
        if (is_still_there(all, all->known.items[i]))
            return all->known.items[i];
        drop_known(all, i);
        was_replaced = true;
    }
    if (was_replaced)
        remote_modules_list(all);
    remote_module *found = load_at(all, address);
    if (found || all->source.is_reported)
        return found;
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns < all->retry_ns)
        return NULL;
    remote_modules_list(all);
    found = load_at(all, address);
    all->retry_ns = found ? 0 : now_ns + RETRY_DELAY_NS;
    return found;
}

remote_module *remote_modules_known(const remote_modules *all, uint64_t address)
{
    array_each(in, &all->known)
        if (module_holds(&(*in)->loaded, address))
            return *in;
    return NULL;
}

void remote_modules_free(remote_modules *all)
{
    array_each(in, &all->known)
        remote_module_free(*in);
    array_free(&all->known);
    array_each(range, &all->mappings)
        free(range->is.path);
    array_free(&all->mappings);
}
