#include "agent/sample/totals.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/guest/descriptor.h"
#include "agent/guest/status.h"
#include "agent/process.h"
#include "agent/store/store.h"
#include "base/macros.h"
#include "capture/writer/part_start.h"
#include "format/header.h"

static _Atomic uint64_t logged_ns;
static _Atomic bool reading_memory;
static descriptor memory_file;

static int open_memory_file(void)
{
    int file = (int)sys(openat, AT_FDCWD, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    if (descriptor_identify(&memory_file, file))
        descriptor_keep(&memory_file, file);
    sys(close, file);
    return descriptor_check(&memory_file);
}

/* The number that follows the first spaces. */
static uint64_t second_field(const char *at)
{
    uint64_t number = 0;
    while (*at > ' ')
        at++;
    while (*at == ' ' || *at == '\t')
        at++;
    for (; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    return number;
}

static void raise_peak(uint64_t bytes)
{
    checked_raise(&process.header->peak_rss_bytes, bytes);
}

static void log_memory(record_log *log, uint64_t now_ns)
{
    static bool unavailable;
    if (unavailable || atomic_exchange(&reading_memory, true))
        return;
    char fields[64] = {0};
    int file = descriptor_check(&memory_file);
    unavailable = file < 0 && (file = open_memory_file()) < 0;
    if (!unavailable && sys(pread64, file, fields, sizeof fields - 1, 0) > 0) {
        uint64_t bytes = second_field(fields) * (uint64_t)getpagesize();
        log_numbers(log, RECORD_MEMORY, now_ns, bytes / 1024);
        raise_peak(bytes);
    }
    reading_memory = false;
}

/* The part of the kernel's count that is from before exec, or is the agent's own child. */
static uint64_t others_children_ns;

/* 0 if it cannot be read. */
static uint64_t children_ns(void)
{
    struct rusage usage = {0};
    sys(getrusage, RUSAGE_CHILDREN, &usage);
    return timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

void totals_disown_children(void)
{
    uint64_t all = children_ns(), own = checked_get(&process.header->children_cpu_ns);
    others_children_ns = all - MIN(own, all);
}

/* The kernel's peak runs on through exec, so it is ours only once it has passed the launcher's. */
static uint64_t first_peak_bytes;

void totals_update(uint64_t now_ns)
{
    struct rusage usage = {0};
    uint64_t cpu_ns = system_clock(CLOCK_PROCESS_CPUTIME_ID);
    if (!cpu_ns || sys(getrusage, RUSAGE_SELF, &usage))
        return;
    process_header *header = process.header;
    checked_set(&header->cpu_ns, cpu_ns);
    checked_set(&header->user_ns, timeval_ns(usage.ru_utime));
    checked_set(&header->system_ns, timeval_ns(usage.ru_stime));
    uint64_t peak_bytes = (uint64_t)usage.ru_maxrss * 1024;
    if (!now_ns)
        first_peak_bytes = peak_bytes;
    if (peak_bytes > first_peak_bytes)
        raise_peak(peak_bytes);
    uint64_t children = children_ns();
    if (children > others_children_ns)
        checked_set(&header->children_cpu_ns, children - others_children_ns);
    checked_set(&header->updated_ns, now_ns);
}

void totals_settle_peak(void)
{
    if (checked_get(&process.header->peak_rss_bytes) <= first_peak_bytes)
        raise_peak(status_of_main_thread().peak_bytes ?: first_peak_bytes);
}

void totals_log_if_due(record_log *log, uint64_t now_ns, uint64_t interval_ns)
{
    uint64_t last_ns = logged_ns;
    if (now_ns / interval_ns <= last_ns / interval_ns ||
        !atomic_compare_exchange_strong(&logged_ns, &last_ns, now_ns))
        return;
    totals_update(now_ns);
    if (!process.settings.sections_only)
        log_memory(log, now_ns);
}

bool totals_start_part(record_log *log, uint64_t now_ns)
{
    if (!log_part_is_over(log, now_ns))
        return false;
    totals_update(now_ns);
    return part_start(&process_writer, log, now_ns);
}

void totals_forget(void)
{
    descriptor_close(&memory_file);
    logged_ns = 0;
    reading_memory = false;
}
