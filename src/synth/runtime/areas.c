#include "synth/runtime/areas.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SMALLEST_AREA = 4096, POPULATE_WRITE = 23 /* For madvise(), since Linux 5.14. */ };

static uint64_t power_of_two_from(double bytes)
{
    uint64_t power = SMALLEST_AREA;
    while ((double)power < bytes)
        power *= 2;
    return power;
}

/* Threads share the large areas, and the code. */
static unsigned copies_of(const areas *self, area_id id)
{
    return id == AREA_L1 || id == AREA_L2 || id == AREA_FAULTS ? self->threads : 1;
}

/* Cycling through twice a cache's size misses on every access. */
static double wanted_size(load_caches caches, area_id id)
{
    double sizes[AREA_COUNT] = {
        [AREA_L2] = 2.0 * (double)caches.d1,
        [AREA_LL] = (double)caches.ll / 4,
        [AREA_MEMORY] = 2.0 * (double)caches.ll,
        [AREA_CODE_L2] = 2.0 * (double)caches.i1,
        [AREA_CODE_MEMORY] = 2.0 * (double)caches.ll,
        [AREA_FAULTS] = (double)FAULT_PAGES * (double)sysconf(_SC_PAGESIZE),
    };
    return sizes[id];
}

areas areas_plan(load_caches caches, const double steps[GENERATOR_COUNT], unsigned threads)
{
    areas self = {.line = caches.line, .threads = threads};
    double walked[AREA_COUNT] = {0};
    for (int id = 0; id < GENERATOR_COUNT; id++) {
        area_id area = generators[id].area;
        walked[area] +=
            steps[id] * (double)(area_is_code(area) ? CODE_PAGE : AREA_PARTS * self.line);
    }
    for (area_id id = AREA_L1; id < AREA_COUNT; id++) {
        double size = wanted_size(caches, id), least = (double)(AREA_PARTS * self.line);
        /* A walk too short to wrap around misses just as often in a smaller area. */
        if ((id == AREA_MEMORY || id == AREA_CODE_MEMORY) && walked[id] < size)
            size = walked[id];
        self.sizes[id] = walked[id] > 0 ? power_of_two_from(size > least ? size : least) : 0;
    }
    return self;
}

uint64_t areas_bytes(const areas *self)
{
    uint64_t bytes = 0;
    for (area_id id = AREA_L1; id < AREA_FAULTS; id++)
        bytes += self->sizes[id] * copies_of(self, id);
    return bytes;
}

static char *map_anonymous(char *address, uint64_t bytes, int flags)
{
    char *base =
        mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return base == MAP_FAILED ? NULL : base;
}

char *areas_reserve(uint64_t bytes, int advice)
{
    char *start = map_anonymous(NULL, bytes + HUGE_PAGE, MAP_NORESERVE);
    if (!start)
        return NULL;
    char *base = start + -(uintptr_t)start % HUGE_PAGE;
    munmap(start, (size_t)(base - start));
    munmap(base + bytes, (size_t)(start + HUGE_PAGE - base));
    madvise(base, bytes, advice);
    return base;
}

/* Pages that were never written would all be the kernel's one page of zeros, and hit. */
static char *map_data(uint64_t bytes)
{
    char *base = bytes >= HUGE_PAGE ? areas_reserve(bytes, MADV_HUGEPAGE) : NULL;
    if (base && madvise(base, bytes, POPULATE_WRITE) == 0)
        return base;
    return map_anonymous(base, bytes, MAP_POPULATE | (base ? MAP_FIXED : 0));
}

static char *map_code(uint64_t bytes)
{
    enum { BATCH = 32 };
    struct iovec pages[BATCH];
    for (int i = 0; i < BATCH; i++)
        pages[i] = (struct iovec){(void *)generator_code_page, CODE_PAGE};
    int count = bytes / CODE_PAGE < BATCH ? (int)(bytes / CODE_PAGE) : BATCH;
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && bytes > file_size.rlim_cur) {
        errno = EFBIG; /* Trying would raise SIGXFSZ. */
        return NULL;
    }
    int file = memfd_create("generator", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    uint64_t written = 0;
    while (written < bytes && writev(file, pages, count) == (ssize_t)count * CODE_PAGE)
        written += (uint64_t)count * CODE_PAGE;
    char *base = written < bytes ? MAP_FAILED
                                 : mmap(NULL, bytes, PROT_READ | PROT_EXEC,
                                        MAP_PRIVATE | MAP_POPULATE, file, 0);
    close(file);
    return base == MAP_FAILED ? NULL : base;
}

bool areas_map(areas *self, load_error *why)
{
    for (area_id id = AREA_L1; id < AREA_COUNT; id++) {
        uint64_t bytes = self->sizes[id] * copies_of(self, id);
        if (!bytes)
            continue;
        self->bases[id] = area_is_code(id)    ? map_code(bytes)
                          : id == AREA_FAULTS ? areas_reserve(bytes, MADV_NOHUGEPAGE)
                                              : map_data(bytes);
        if (!self->bases[id]) {
            snprintf(why->text, sizeof why->text,
                     "cannot map %.0f KiB of %s (%s): raise the limits that ulimit -a shows, or "
                     "fit the load to smaller caches",
                     (double)bytes / 1024, area_is_code(id) ? "code" : "data", strerror(errno));
            areas_unmap(self);
            return false;
        }
    }
    return true;
}

void areas_unmap(areas *self)
{
    for (area_id id = AREA_L1; id < AREA_COUNT; id++) {
        if (self->bases[id])
            munmap(self->bases[id], self->sizes[id] * copies_of(self, id));
        self->bases[id] = NULL;
    }
}

/* Any odd increment visits every offset, and each thread's does so in another order. */
walk areas_walk(const areas *self, area_id id, unsigned thread)
{
    uint64_t size = self->sizes[id];
    if (!size)
        return (walk){0};
    char *base = self->bases[id];
    if (base)
        base += thread % copies_of(self, id) * size;
    if (id == AREA_FAULTS)
        return (walk){base, 0, size / FAULT_PAGES, size - size / FAULT_PAGES};
    uint64_t unit = area_is_code(id) ? CODE_PAGE : self->line;
    uint64_t part = area_is_code(id) ? size : size / AREA_PARTS;
    return (walk){base, 0, (0x9e3779b1 + 2 * (uint64_t)thread) * unit, part - unit};
}
