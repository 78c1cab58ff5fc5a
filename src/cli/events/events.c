/* sect events: what can be sampled or counted, and whether it can here. */
#include <fnmatch.h>

#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/flags.h"
#include "cli/common/machine.h"
#include "cli/common/message.h"
#include "output/json.h"
#include "output/print.h"
#include "output/table.h"
#include "perf/libpfm.h"

typedef struct {
    bool json;
    uint64_t limit;
} options;

static const flag flags[] = {
    {"json", 0, FLAG_SWITCH, offsetof(options, json), NULL, "print JSON"},
    {"limit", 'n', FLAG_COUNT, offsetof(options, limit), "N", "show N rows, or all with 0"},
};

static const command_syntax syntax = {
    .operands = "[PATTERN]",
    .max_operands = 1,
    .description = "Lists the events that have the same name everywhere, then this processor's "
                   "own,\nand tries each. PATTERN is part of a name or a meaning, in any case.\n",
    .examples = "sect events\nsect events cache\nsect events 'l1*miss' --json\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

typedef struct {
    table rows;
    const char *pattern;
    uint64_t limit;
    size_t matches;
    bool is_brief; /* The processor's own events are listed only if they work. */
    size_t left_out;
    machine_refusal first_refusal;
    const char *first_working;
} listing;

static void add_event(listing *list, const char *pmu, const char *name, const char *meaning)
{
    event which;
    failure unused;
    bool matches = !fnmatch(list->pattern, name, FNM_CASEFOLD) ||
                   !fnmatch(list->pattern, meaning, FNM_CASEFOLD);
    /* Some of libpfm4's names are whole only with further attributes. */
    if (!matches || !event_parse(name, &which, &unused) || list->matches >= list->limit)
        return;

    int error = event_is_time(&which) ? 0 : machine_try_event(&which, USE_SAMPLING);
    if (error && pmu && list->is_brief) {
        list->left_out++;
        return;
    }
    list->matches++;
    machine_refusal refusal = error ? machine_explain(&which, error) : (machine_refusal){0};
    if (!list->first_refusal.cause)
        list->first_refusal = refusal;
    if (!list->first_working && !error)
        list->first_working = name;
    table *rows = &list->rows;
    table_put_text(rows, "name", "Event", 0, name);
    table_put_text(rows, "kind", "Kind", COLUMN_DIM,
                   which.kind == EVENT_HARDWARE ? "hardware" : "software");
    table_put_text(rows, "pmu", NULL, 0, pmu);
    table_put_number(rows, "available", "Works", COLUMN_FLAG, !error);
    table_put_text(rows, "meaning", "Meaning", COLUMN_ELASTIC, meaning);
    table_put_text(rows, "reason", NULL, 0, refusal.cause);
    table_end_row(rows);
}

/* Adds the event, and each of its unit masks. */
static void add_variants(listing *list, const libpfm *pfm, const pfm_pmu_info_t *pmu, int index)
{
    pfm_event_info_t info = {.size = sizeof info};
    if (pfm->describe_event(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
        return;
    bool is_first = pfm->find_event(info.name) == index; /* Of the PMUs that have this name. */
    arena *memory = &list->rows.memory;
    const char *name = is_first ? info.name : arena_format(memory, "%s::%s", pmu->name, info.name);
    add_event(list, pmu->name, name, info.desc ?: "");
    for (int i = 0; i < info.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm->describe_attribute(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
            mask.type == PFM_ATTR_UMASK)
            add_event(list, pmu->name, arena_format(memory, "%s:%s", name, mask.name),
                      mask.desc ?: "");
    }
}

static void add_processor_events(listing *list)
{
    failure why;
    const libpfm *pfm = libpfm_load(&why);
    if (!pfm) {
        message_print("this processor's own events are left out, because %s", why.text);
        return;
    }
    for (pfm_pmu_t model = PFM_PMU_NONE; model < PFM_PMU_MAX; model++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm->describe_pmu(model, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index != -1; index = pfm->next_event(index))
            add_variants(list, pfm, &pmu, index);
    }
}

static void print_text(const listing *list)
{
    print_table(&list->rows);
    if (list->first_refusal.cause)
        print_prose("\nSome do not work, because %s: see 'sect doctor'.",
                    list->first_refusal.cause);
    if (list->left_out)
        print_prose("%zu of this processor's own events do not work: sect events '*' lists them.",
                    list->left_out);
    if (list->first_working)
        print_line("\nNext: sect record -e %s -- PROGRAM", list->first_working);
}

int events_command(int argc, char **argv)
{
    options given = {0};
    const char *pattern = flags_parse(&syntax, argc, argv, &given)[0] ?: "";
    listing list = {.limit = given.limit ?: UINT64_MAX, .is_brief = !*pattern && !given.json};
    list.pattern = arena_format(&list.rows.memory, "*%s*", pattern);
    for (size_t i = 0; i < event_definition_count; i++)
        add_event(&list, NULL, event_definitions[i].name, event_definitions[i].meaning);
    add_processor_events(&list);

    if (given.json)
        json_print_table(NULL, "rows", &list.rows);
    else if (list.matches)
        print_text(&list);
    else
        message_print("no event matches '%s': 'sect events' lists them all", pattern);
    table_free(&list.rows);
    return EXIT_SUCCESS;
}
