#include "agent/guest/find_object.h"

#if !__GLIBC_PREREQ(2, 35)
#include <stdatomic.h>
#include <sys/auxv.h>

#include "agent/guest/system.h"
#include "base/hash.h"
#include "base/macros.h"

enum {
    MAX_MODULES = 1 << 16, /* Only a bound on the walk. */
    CACHE_SIZE = 1024,     /* Holds the hot code of a large program. */
    PAGE_BITS = 12,
    REGION_BITS = 16, /* Few libraries are so small that two share a region. */
    HEADER_ROOM = 1 << PAGE_BITS,
};

/* A walk of the list takes a system call for each module, so both its outcomes are cached. Neither
 * cache is trusted without a look at the list. */
static _Atomic(struct link_map *) link_by_region[CACHE_SIZE];
static _Atomic uint64_t empty_pages[CACHE_SIZE];
static _Atomic(struct link_map *) last_link;

/* What the kernel told the process. */
static struct {
    uint64_t vdso, segments, segment_count;
} given;

/* Another thread may unload a module and free its entry at any time, so an entry counts only if its
 * neighbour points to it. The first is the program's, which stays. */
static bool is_listed(const struct link_map *link)
{
    if (link == _r_debug.r_map)
        return link;
    if (!link || (uint64_t)link % sizeof(void *) || !system_can_read((uint64_t)&link->l_prev))
        return false;
    struct link_map *before = __atomic_load_n(&link->l_prev, __ATOMIC_RELAXED);
    return before && system_can_read((uint64_t)&before->l_next) && before->l_next == link;
}

/* A library has its ELF header at its bias, unless it was linked for a fixed address. Of those,
 * only the vDSO is found. */
static uint64_t start_of(const struct link_map *link)
{
    return (uint64_t)link->l_ld - given.vdso < HEADER_ROOM ? given.vdso : link->l_addr;
}

/* Returns the module's program headers, or NULL. */
static const ElfW(Phdr) * segments_of(const struct link_map *link, size_t *count)
{
    if (link == _r_debug.r_map) {
        *count = given.segment_count;
        return (const ElfW(Phdr) *)given.segments;
    }
    uint64_t start = start_of(link);
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)start;
    if (!start || !system_can_read(start) || __builtin_memcmp(header, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > HEADER_ROOM)
        return NULL;
    *count = header->e_phnum;
    return (const ElfW(Phdr) *)(start + header->e_phoff);
}

static bool holds(struct link_map *link, uint64_t address, struct dl_find_object *found)
{
    size_t count = 0;
    const ElfW(Phdr) *segments = segments_of(link, &count);
    uint64_t start = UINT64_MAX, end = 0, eh_frame = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t at = link->l_addr + segments[i].p_vaddr;
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            eh_frame = at;
        if (segments[i].p_type == PT_LOAD) {
            start = MIN(start, at >> PAGE_BITS << PAGE_BITS);
            end = MAX(end, at + segments[i].p_memsz);
        }
    }
    *found = (struct dl_find_object){(void *)start, (void *)end, link, (void *)eh_frame};
    return start <= address && address < end;
}

/* New modules go to the end of the list, so a page stays empty while this stays the same. */
static uint64_t empty_page_key(uint64_t address, const struct link_map *last)
{
    return hash_mix(hash_mix((uint64_t)last ^ last->l_addr << 16) + (address >> PAGE_BITS));
}

/* Gives the entry of the module that starts last before the address, or NULL; and in `last` the end
 * of the list, if the walk got there. */
static struct link_map *walk_list(uint64_t address, struct link_map **last)
{
    struct link_map *nearest = NULL, *link = _r_debug.r_map;
    uint64_t least = UINT64_MAX;
    for (unsigned i = 0; link && i < MAX_MODULES; i++) {
        uint64_t base = start_of(link);
        if (base <= address && address - base < least) {
            least = address - base;
            nearest = link;
        }
        struct link_map *next = __atomic_load_n(&link->l_next, __ATOMIC_RELAXED);
        if (!next)
            *last = link;
        link =
            next && system_can_read((uint64_t)&next->l_prev) && next->l_prev == link ? next : NULL;
    }
    return nearest;
}

int find_object_in_list(void *address, struct dl_find_object *found)
{
    if (!given.segments) { /* The first call comes as the agent starts. */
        given.vdso = getauxval(AT_SYSINFO_EHDR);
        given.segment_count = getauxval(AT_PHNUM);
        given.segments = getauxval(AT_PHDR);
    }
    uint64_t at = (uint64_t)address;
    size_t region = (at >> REGION_BITS) % CACHE_SIZE, page = (at >> PAGE_BITS) % CACHE_SIZE;
    struct link_map *link = link_by_region[region], *last = last_link;
    if (is_listed(link) && holds(link, at, found))
        return 0;
    if (is_listed(last) && !last->l_next && empty_pages[page] == empty_page_key(at, last))
        return -1;

    last = NULL;
    link = walk_list(at, &last);
    if (is_listed(link) && holds(link, at, found)) {
        link_by_region[region] = link;
        return 0;
    }
    if (is_listed(last) && _r_debug.r_state == RT_CONSISTENT) {
        empty_pages[page] = empty_page_key(at, last);
        last_link = last;
    }
    return -1;
}
#endif
