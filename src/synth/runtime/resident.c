#include "synth/runtime/resident.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Below this size the limits are not checked: the check would add noticeably to a short load's
 * instructions. */
enum { SURELY_AVAILABLE = 16 << 20 };
enum { TEXT_SIZE = 4096 };

/* The start of a file, or nothing. */
static char *read_text(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[length > 0 ? length : 0] = 0;
    if (file >= 0)
        close(file);
    return text;
}

/* The number that follows `label` near the start of a file, or NAN. */
static double number_in(const char *path, const char *label)
{
    char text[TEXT_SIZE], *end;
    const char *start = strstr(read_text(path, text, sizeof text), label);
    if (!start)
        return NAN;
    start += strlen(label);
    double number = (double)strtoull(start, &end, 10);
    return end > start ? number : NAN;
}

/* The least limit of our control group and those above it, where a batch job has its own. */
static double group_limit(const char *label, const char *root, const char *name)
{
    char text[TEXT_SIZE], path[2 * TEXT_SIZE];
    const char *group = strstr(read_text("/proc/self/cgroup", text, sizeof text), label);
    group = group ? group + strlen(label) : "";
    double least = INFINITY;
    for (int whole = (int)strcspn(group, "\n"), length = whole; length >= 0; length--) {
        if (length < whole && group[length] != '/')
            continue;
        snprintf(path, sizeof path, "%s%.*s/%s", root, length, group, name);
        double limit = number_in(path, "");
        least = limit < least ? limit : least;
    }
    return least;
}

bool resident_check(uint64_t bytes, load_error *why)
{
    if (bytes < SURELY_AVAILABLE)
        return true;
    const double limits[] = {
        1024 * number_in("/proc/meminfo", "MemAvailable:"),
        group_limit("0::", "/sys/fs/cgroup", "memory.max"),
        group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
    };
    double available = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        available = limits[i] < available ? limits[i] : available;
    if ((double)bytes <= available)
        return true;
    snprintf(why->text, sizeof why->text,
             "the load needs %.0f MiB of memory, and %.0f MiB are available here: use a larger "
             "machine, or a smaller --scale",
             (double)bytes / (1 << 20), available / (1 << 20));
    return false;
}

bool resident_reserve(resident *self, uint64_t most, load_error *why)
{
    *self = (resident){.reserved = (most + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE};
    if (!most || ((self->small.base = areas_reserve(self->reserved, MADV_NOHUGEPAGE)) &&
                  (self->huge.base = areas_reserve(self->reserved, MADV_HUGEPAGE))))
        return true;
    snprintf(why->text, sizeof why->text,
             "cannot reserve %.0f MiB of memory (%s): raise ulimit -v, or use a smaller --scale",
             (double)most / (1 << 20), strerror(errno));
    return false;
}

void resident_release(resident *self)
{
    if (self->small.base)
        munmap(self->small.base, self->reserved);
    if (self->huge.base)
        munmap(self->huge.base, self->reserved);
    *self = (resident){0};
}

double resident_bytes(void)
{
    return number_in("/proc/self/statm", " ") * (double)sysconf(_SC_PAGESIZE);
}

double resident_peak_bytes(void)
{
    return 1024 * number_in("/proc/self/status", "VmHWM:");
}

double resident_huge_part(double growth, double faults)
{
    double excess = growth - faults * (double)sysconf(_SC_PAGESIZE);
    return excess > HUGE_PAGE / 8.0 ? excess : 0;
}

double resident_small_part(double growth, double faults)
{
    double faulted = faults * (double)sysconf(_SC_PAGESIZE);
    return growth < faulted ? growth : faulted;
}

static void resize(filler_memory *part, uint64_t wanted, uint64_t reserved)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    if (wanted == part->filled)
        return;
    for (; part->filled < wanted; part->filled += page)
        *(volatile char *)(part->base + part->filled) = 1;
    /* Also after growing, in case a huge page came where only a part of it was wanted. */
    madvise(part->base + wanted, reserved - wanted, MADV_DONTNEED);
    part->filled = wanted;
}

/* Huge pages come whole, and small ones make up the difference either way. */
static uint64_t huge_bytes_for(const resident *self, uint64_t wanted, double faults)
{
    double growth = (double)wanted - (double)(self->small.filled + self->huge.filled);
    uint64_t excess = (uint64_t)resident_huge_part(growth, faults), huge = self->huge.filled;
    if (excess)
        huge = (huge + excess + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    return huge < wanted ? huge : wanted;
}

/* A huge page that was cut short has been split, and would fill again by a fault for each small
 * page. In a fresh mapping it comes whole. */
static void resize_huge(resident *self, uint64_t wanted)
{
    filler_memory *part = &self->huge;
    uint64_t whole = part->filled / HUGE_PAGE * HUGE_PAGE;
    if (wanted > part->filled && self->gets_huge_pages &&
        mmap(part->base + whole, self->reserved - whole, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED) {
        madvise(part->base + whole, self->reserved - whole, MADV_HUGEPAGE);
        part->filled = whole;
    }
    double pages = ((double)wanted - (double)part->filled) / (double)sysconf(_SC_PAGESIZE);
    double before = thread_faults();
    resize(part, wanted, self->reserved);
    self->gets_huge_pages |= thread_faults() - before < pages / 2;
}

void resident_set(resident *self, double bytes, double faults)
{
    if (!self->reserved)
        return;
    double others = resident_bytes() - (double)(self->small.filled + self->huge.filled);
    double lacking = bytes - (others > 0 ? others : 0);
    double filled = (double)(self->small.filled + self->huge.filled);
    if (resident_huge_part(lacking - filled, faults) == 0)
        lacking = filled + resident_small_part(lacking - filled, faults);
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t wanted = lacking > 0 ? (uint64_t)lacking / page * page : 0;
    wanted = wanted < self->reserved ? wanted : self->reserved;
    uint64_t huge = huge_bytes_for(self, wanted, faults);
    resize(&self->small, wanted - huge, self->reserved);
    resize_huge(self, huge);
}
