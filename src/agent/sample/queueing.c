#include "agent/sample/queueing.h"

#include "agent/guest/system.h"
#include "base/text.h"

/* The file has the time on a CPU, that in the queue, and the turns, which are 0 in a kernel that
 * keeps no totals. */
static bool read_total(descriptor *file, const char *path, bool may_keep, uint64_t *total_ns)
{
    char line[64] = {0};
    long length = descriptor_read_file(file, path, line, sizeof line, may_keep);
    uint64_t numbers[3] = {0};
    for (long i = 0, field = 0; i < length && field < 3; i++) {
        if (line[i] >= '0' && line[i] <= '9')
            numbers[field] = numbers[field] * 10 + (uint64_t)(line[i] - '0');
        else
            field++;
    }
    *total_ns = numbers[1];
    return numbers[2];
}

static bool read_own(thread_queueing *queueing, bool may_keep, uint64_t *total_ns)
{
    return read_total(&queueing->file, "/proc/thread-self/schedstat", may_keep, total_ns);
}

static void add_growth(thread_queueing *queueing, uint64_t total_ns, counter_set *set)
{
    uint64_t before = queueing->logged_ns;
    while (before < total_ns &&
           !atomic_compare_exchange_weak(&queueing->logged_ns, &before, total_ns))
        continue;
    set->present |= 1U << COUNTER_QUEUED_NS;
    set->values[COUNTER_QUEUED_NS] = before < total_ns ? total_ns - before : 0;
}

void queueing_start(thread_queueing *queueing)
{
    uint64_t total_ns;
    queueing->is_available = read_own(queueing, false, &total_ns);
    queueing->logged_ns = total_ns;
}

void queueing_take(thread_queueing *queueing, counter_set *set, bool is_last)
{
    /* A thread that has kept its CPU has not waited for one. */
    bool has_switched = set->present & 1U << COUNTER_SWITCHES && set->values[COUNTER_SWITCHES];
    uint64_t total_ns = 0;
    if (queueing->is_available && (!has_switched || read_own(queueing, !is_last, &total_ns)))
        add_growth(queueing, total_ns, set);
}

void queueing_take_other(thread_queueing *queueing, pid_t tid, counter_set *set)
{
    char buffer[64];
    text path = TEXT_IN(buffer);
    text_add(&path, "/proc/self/task/");
    text_add_decimal(&path, (uint64_t)tid, 0);
    text_add(&path, "/schedstat");
    uint64_t total_ns;
    if (queueing->is_available && read_total(&(descriptor){0}, buffer, false, &total_ns))
        add_growth(queueing, total_ns, set);
}

void queueing_close(thread_queueing *queueing)
{
    descriptor_close(&queueing->file);
}
