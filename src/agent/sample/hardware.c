#include "agent/sample/hardware.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/process.h"
#include "agent/sample/hardware_choice.h"
#include "agent/sandbox.h"
#include "base/macros.h"

/* The pages count as locked memory, and as mappings, and the program needs some of both. */
enum { MAX_PAGES = 4096, TIMING_ROUNDS = 3 };

static counter_plan plan;
static _Atomic unsigned page_count;
static _Atomic enum { REGISTERS_UNUSED, REGISTERS_UNTRIED, REGISTERS_CHEAPER } registers;

/* Reading a register that is not there is fatal: so not where the thread could move to another kind
 * of core, not under Valgrind, and not for the little that it would save once an interval. */
static bool may_read_registers(void)
{
    return plan.count && process.settings.sample_counters &&
           !strstr(environment_get("LD_PRELOAD") ?: "", "vgpreload") &&
           core_kinds_find(EVENT_SOURCES).count == 1;
}

void hardware_choose(process_header *header)
{
    hardware_choice_make(header, &plan);
    if (may_read_registers())
        registers = REGISTERS_UNTRIED;
}

static void map_page(held_event *held)
{
    long page = page_count >= MAX_PAGES ? -1
                                        : sys(mmap, NULL, getpagesize(), PROT_READ, MAP_SHARED,
                                              descriptor_check(&held->file), 0);
    if (page < 0)
        return;
    held->page = (const struct perf_event_mmap_page *)page;
    page_count++;
}

/* `leader` is NULL for the leader itself. Returns 0 or -errno. */
static int open_event(held_event *held, const event *which, held_event *leader)
{
    struct perf_event_attr attributes = event_attributes(which);
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = !leader;
    if (registers && which->kind == EVENT_HARDWARE)
        attributes.config1 |= COUNTER_ACCESS_REQUEST;
    int error = descriptor_open_event(&held->file, &attributes, leader ? leader->file.number : -1);
    if (error)
        return error;
    if (leader || registers)
        map_page(held);
    if (leader && held->page)
        descriptor_close(&held->file);
    return 0;
}

static int open_group(held_event *group, const planned_event *planned)
{
    int error = 0;
    for (unsigned i = 0; i < planned->group_size && !error; i++)
        error = open_event(&group[i], &planned[i].encoding, i ? group : NULL);
    return error ?: (int)sys(ioctl, descriptor_check(&group->file), PERF_EVENT_IOC_ENABLE, 0);
}

static bool read_by_calls(hardware_counters *counters, counter_reading *readings)
{
    for (unsigned first = 0; first < plan.count; first += plan.events[first].group_size) {
        struct {
            uint64_t count, enabled_ns, running_ns, values[MAX_PLAN_COUNTERS];
        } group = {0};
        int file = descriptor_check(&counters->events[first].file);
        if (file < 0 || sys(read, file, &group, sizeof group) <= 0 ||
            group.count != plan.events[first].group_size)
            return false;
        for (unsigned i = 0; i < group.count; i++)
            counter_reading_add(&readings[plan.events[first + i].counter], group.values[i],
                                group.enabled_ns, group.running_ns);
    }
    return true;
}

static bool read_by_registers(const hardware_counters *counters, counter_reading *readings)
{
    for (unsigned i = 0; i < plan.count; i++) {
        const struct perf_event_mmap_page *page = counters->events[i].page;
        if (!page ||
            !counter_reading_from_page(page, arch_read_counter, &readings[plan.events[i].counter]))
            return false;
    }
    return true;
}

/* A hypervisor may trap each read of a register, so only a trial tells which way is cheaper. */
static bool are_registers_cheaper(hardware_counters *counters)
{
    uint64_t by_registers = UINT64_MAX, by_calls = UINT64_MAX;
    for (unsigned round = 0; round < TIMING_ROUNDS; round++) {
        counter_reading unused[MAX_HARDWARE_COUNTERS] = {0};
        uint64_t start = system_now();
        if (!read_by_registers(counters, unused))
            return false;
        uint64_t middle = system_now();
        read_by_calls(counters, unused);
        uint64_t end = system_now();
        by_registers = MIN(by_registers, middle - start);
        by_calls = MIN(by_calls, end - middle);
    }
    return by_registers < by_calls;
}

void hardware_start(hardware_counters *counters)
{
    if (!plan.count)
        return;
    if (!sandbox_allows_events()) {
        process_note(NOTE_NO_COUNTERS | NOTE_FILTER_MAY_KILL);
        return;
    }
    __builtin_memset(counters->last, 0, sizeof counters->last);
    counters->is_counting = true;
    int error = 0;
    for (unsigned first = 0; first < plan.count && !error; first += plan.events[first].group_size)
        error = -open_group(&counters->events[first], &plan.events[first]);
    if (error) {
        hardware_stop(counters);
        if (process_note(NOTE_NO_COUNTERS))
            console_say("a thread cannot count ", process.header->counters, ": ",
                        event_explain_error(error));
    } else if (registers == REGISTERS_UNTRIED) {
        registers = are_registers_cheaper(counters) ? REGISTERS_CHEAPER : REGISTERS_UNUSED;
    }
}

static void release(hardware_counters *counters, bool has_pages)
{
    /* Members first: without their leader, each would be scheduled as a group of its own. */
    for (unsigned i = plan.count; i--;) {
        held_event *held = &counters->events[i];
        if (held->page && has_pages) {
            sys(munmap, held->page, getpagesize());
            page_count--;
        }
        held->page = NULL;
        descriptor_close(&held->file);
    }
    counters->is_counting = false;
}

void hardware_stop(hardware_counters *counters)
{
    release(counters, true);
}

void hardware_forget(hardware_counters *counters)
{
    release(counters, false);
    page_count = 0;
}

static bool read_all(hardware_counters *counters, counter_reading readings[MAX_HARDWARE_COUNTERS])
{
    size_t size = MAX_HARDWARE_COUNTERS * sizeof *readings;
    __builtin_memset(readings, 0, size);
    if (registers == REGISTERS_CHEAPER && read_by_registers(counters, readings))
        return true;
    __builtin_memset(readings, 0, size);
    return read_by_calls(counters, readings);
}

void hardware_read(hardware_counters *counters, hardware_reader reader, counter_set *set)
{
    if (!counters->is_counting)
        return;
    counter_reading now[MAX_HARDWARE_COUNTERS];
    if (!read_all(counters, now)) { /* The program has closed our descriptors. */
        hardware_stop(counters);
        hardware_start(counters);
        return;
    }
    for (unsigned i = 0; i < MAX_HARDWARE_COUNTERS && now[i].parts; i++) {
        counter_id id = COUNTER_HARDWARE + i;
        count_quality quality =
            counter_reading_since(&now[i], &counters->last[reader][i], &set->values[id]);
        set->present |= (uint32_t)(quality != COUNT_ABSENT) << id;
        set->scaled |= (uint32_t)(quality == COUNT_SCALED) << id;
        counters->last[reader][i] = now[i];
    }
}
