#include "perf/counter_reading.h"

#include <stdatomic.h>

enum {
    /* A counter that ran for less than 1/16 of the time says too little to scale up. */
    MAX_SCALE = 16,
    /* The kinds of core are read one after another, so allow 1% between their times. */
    JITTER_PART = 100,
    /* An attempt fails only if the thread is interrupted during it, which is rare. */
    PAGE_ATTEMPTS = 3,
};

void counter_reading_add(counter_reading *sum, uint64_t value, uint64_t enabled_ns,
                         uint64_t running_ns)
{
    sum->value += value;
    sum->enabled_ns = enabled_ns; /* Each part is enabled on every kind of core, and runs on one. */
    sum->running_ns += running_ns;
    sum->parts++;
}

count_quality counter_reading_since(const counter_reading *now, const counter_reading *before,
                                    uint64_t *count)
{
    if (!now->parts || now->value < before->value)
        return COUNT_ABSENT;
    *count = now->value - before->value;
    if (now->is_untimed || before->is_untimed)
        return now->enabled_ns == now->running_ns ? COUNT_EXACT : COUNT_ABSENT;

    uint64_t enabled_ns = now->enabled_ns - before->enabled_ns;
    uint64_t running_ns = now->running_ns - before->running_ns;
    if (!running_ns || running_ns * MAX_SCALE < enabled_ns)
        return COUNT_ABSENT;
    if (running_ns + (now->parts > 1 ? enabled_ns / JITTER_PART : 0) >= enabled_ns)
        return COUNT_EXACT;
    *count = (uint64_t)((double)*count * (double)enabled_ns / (double)running_ns + 0.5);
    return COUNT_SCALED;
}

/* The kernel changes the page only while this thread is interrupted, and counts that in `lock`. */
bool counter_reading_from_page(const volatile struct perf_event_mmap_page *page,
                               bool (*read_register)(uint32_t number, uint64_t *value),
                               counter_reading *reading)
{
    for (unsigned attempt = 0; attempt < PAGE_ATTEMPTS; attempt++) {
        uint32_t lock = page->lock, index = page->index, unused_bits = 64 - page->pmc_width;
        uint64_t bits;
        atomic_signal_fence(memory_order_seq_cst);
        if (!page->cap_user_rdpmc || !index || unused_bits > 63 ||
            page->time_enabled != page->time_running || !read_register(index - 1, &bits))
            return false;
        int64_t value = (int64_t)(bits << unused_bits) >> unused_bits;
        *reading = (counter_reading){(uint64_t)page->offset + (uint64_t)value, .parts = 1,
                                     .is_untimed = true};
        atomic_signal_fence(memory_order_seq_cst);
        if (page->lock == lock)
            return true;
    }
    return false;
}
