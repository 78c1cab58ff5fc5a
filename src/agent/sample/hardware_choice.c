#include "agent/sample/hardware_choice.h"

#include <string.h>

#include "agent/guest/console.h"
#include "agent/process.h"
#include "agent/sandbox.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"

static_assert((int)MAX_PLAN_COUNTERS == (int)MAX_HARDWARE_COUNTERS, "a plan fits in a set");

typedef struct {
    process_header *header;
    counter_request request;
    const char *names[MAX_PLAN_COUNTERS];
    char list[sizeof((process_header *)0)->counters]; /* The names point into it. */
} choice;

#define COMPLAIN(made, ...)                                                                        \
    do {                                                                                           \
        checked_or(&(made)->header->notes, NOTE_NO_COUNTERS);                                      \
        if (process_is_reporter())                                                                 \
            console_say(__VA_ARGS__);                                                              \
    } while (0)

static void add_wanted(choice *made, const char *name)
{
    counter_request *request = &made->request;
    for (unsigned i = 0; i < request->count; i++)
        if (strcasecmp(made->names[i], name) == 0)
            return;
    failure why;
    const event_definition *known = event_find_definition(name);
    if (request->count == MAX_PLAN_COUNTERS)
        COMPLAIN(made, "too many counters, so '", name, "' is left out");
    else if (!event_parse(name, &request->wanted[request->count], &why))
        COMPLAIN(made, why.text);
    else if (!event_is_time(&request->wanted[request->count])) /* That is always counted. */
        made->names[request->count++] = known ? known->name : name;
}

static void read_list(choice *made, const char *list)
{
    text copy = TEXT_IN(made->list);
    text_add(&copy, list);
    if (copy.overflowed) {
        COMPLAIN(made, "the list of counters is too long, so its end is left out");
        *(strrchr(made->list, ',') ?: made->list) = '\0';
    }
    char *rest = made->list;
    for (const char *name; (name = strsep(&rest, ","));)
        if (*name)
            add_wanted(made, name);
}

static bool needs_processor(const counter_request *request)
{
    bool needs = process.event.kind == EVENT_HARDWARE;
    for (unsigned i = 0; i < request->count; i++)
        needs |= request->wanted[i].kind == EVENT_HARDWARE;
    return needs;
}

static void name_counters(choice *made, counter_plan *plan)
{
    text names = TEXT_IN(made->header->counters);
    for (unsigned i = 0; i < made->request.count; i++) {
        if (plan->counters & 1U << i) {
            text_add(&names, names.length ? "," : "");
            text_add(&names, made->names[i]);
        } else if (made->request.may_take_turns) {
            COMPLAIN(made, "cannot count ", made->names[i], ": ",
                     event_explain_error(plan->errors[i]));
        }
    }
    for (planned_event *at = plan->events; at < plan->events + plan->count; at++)
        at->counter = (uint8_t)__builtin_popcount(plan->counters & ((1U << at->counter) - 1));
}

/* Who asks for the timer wants no perf events. */
static const char *wanted_list(void)
{
    const char *given = process.settings.counters;
    if (process.settings.sections_only || (given && strcmp(given, "none") == 0))
        return "";
    if (given)
        return given;
    bool has_pmu = process.event.kind != EVENT_TIMER && counter_plan_has_pmu(&counter_real_kernel);
    return has_pmu ? DEFAULT_COUNTERS : "";
}

/* The handler's own events count too, so a short period could leave no time for the program. And
 * past its limit, which it lowers by itself, the kernel stops the counter until the next tick. */
static uint64_t shortest_gap_ns(void)
{
    enum { OWN_LIMIT = 10000 };
    char line[24];
    uint64_t limit = 0;
    system_read_file("/proc/sys/kernel/perf_event_max_sample_rate", line, sizeof line);
    line[strcspn(line, "\n")] = '\0';
    if (!units_parse_count(line, &limit) || limit < 2)
        return NS_PER_SECOND / OWN_LIMIT;
    return NS_PER_SECOND / MIN(limit / 2, OWN_LIMIT);
}

void hardware_choice_make(process_header *header, counter_plan *plan)
{
    choice made = {.header = header,
                   .request = {.may_take_turns = process.settings.counters != NULL,
                               .sampled = &process.event}};
    process.kinds = ONE_CORE_KIND;
    if (!sandbox_allows_events()) {
        if (process.settings.counters && *wanted_list())
            COMPLAIN(&made, "nothing is counted, since a seccomp filter might kill for "
                            "perf_event_open: 'sect record' can try it");
        return;
    }
    read_list(&made, wanted_list());
    if (needs_processor(&made.request))
        process.kinds =
            counter_plan_usable_kinds(core_kinds_find(EVENT_SOURCES), &counter_real_kernel);
    if (process.event.kind == EVENT_HARDWARE)
        process.hardware_gap_ns = shortest_gap_ns();
    if (!made.request.count)
        return;
    made.request.kinds = process.kinds;
    counter_plan_make(&made.request, &counter_real_kernel, plan);
    name_counters(&made, plan);
}
