#include "analysis/cache/causes.h"

#define IS_IN_SLOT (1ULL << 63)

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

struct held_line {
    uint64_t time; /* As of the last sort, or of its coming in. */
    uint32_t number;
};

miss_causes *causes_new(cache_shape shape)
{
    miss_causes *causes = memory_allocate(1, sizeof *causes);
    causes->oldest = 1;
    causes->next_victim = causes->capacity = shape.size / shape.line;
    causes->slot_times = memory_allocate(causes->capacity, sizeof *causes->slot_times);
    causes->slot_lines = memory_allocate(causes->capacity, sizeof *causes->slot_lines);
    return causes;
}

void causes_free(miss_causes *causes)
{
    if (!causes)
        return;
    array_free(&causes->line_times);
    array_free(&causes->held);
    array_free(&causes->sorting);
    free(causes->slot_times);
    free(causes->slot_lines);
    line_index_free(&causes->lines);
    free(causes);
}

static inline uint64_t time_of(const miss_causes *causes, uint32_t number)
{
    const uint64_t *time = &causes->line_times.items[number];
    return *(*time & IS_IN_SLOT ? &causes->slot_times[(uint32_t)*time] : time);
}

/* A radix sort, since qsort() would cost more than all the rest of a miss. */
static __attribute__((noinline)) void sort_held(miss_causes *causes)
{
    size_t count = causes->capacity;
    array_extend(&causes->sorting, count);
    uint64_t base = causes->oldest, bits = 0;
    array_each(line, &causes->held)
        bits |= (line->time = time_of(causes, line->number)) - base;
    for (unsigned shift = 0; bits >> shift; shift += DIGIT_BITS) {
        typeof(causes->held) from = causes->held;
        struct held_line *to = causes->sorting.items;
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[((from.items[i].time - base) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[((from.items[i].time - base) >> shift) % DIGITS]++] = from.items[i];
        causes->held = causes->sorting;
        causes->sorting = from;
    }
    causes->next_victim = 0;
}

void causes_admit(miss_causes *causes, uint32_t slot, uint64_t now)
{
    struct held_line fresh = {now, causes->slot_lines[slot] - 1}, *victim;
    if (causes->held.count < causes->capacity) {
        array_push(&causes->held, fresh);
        return;
    }
    do {
        if (causes->next_victim == causes->capacity)
            sort_held(causes);
        victim = &causes->held.items[causes->next_victim++];
    } while (time_of(causes, victim->number) != victim->time);
    causes->oldest = victim->time + 1;
    *victim = fresh;
}

miss_cause causes_of_miss(miss_causes *causes, uint64_t line, uint32_t slot, uint64_t now)
{
    uint32_t number = line_index_number(&causes->lines, line);
    array_extend(&causes->line_times, causes->lines.count);
    uint64_t *times = causes->line_times.items, last = times[number];
    if (causes->slot_lines[slot])
        times[causes->slot_lines[slot] - 1] = causes->slot_times[slot];
    times[number] = IS_IN_SLOT | slot;
    causes->slot_lines[slot] = number + 1;
    causes->slot_times[slot] = now;
    if (last >= causes->oldest)
        return CAUSE_CONFLICT;
    causes_admit(causes, slot, now);
    return last ? CAUSE_CAPACITY : CAUSE_COLD;
}
