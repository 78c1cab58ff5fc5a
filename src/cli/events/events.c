/* sect events: what can be sampled or counted, and whether it can here. */
#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/flags.h"
#include "cli/common/machine.h"
#include "cli/common/message.h"
#include "cli/common/prose.h"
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

enum { NAME, KIND, PMU, AVAILABLE, MEANING, REASON };
static const table_column columns[] = {
    [NAME] = {"name", "Event", COLUMN_TEXT, 0},
    [KIND] = {"kind", "Kind", COLUMN_TEXT, COLUMN_DIM},
    [PMU] = {"pmu", NULL, COLUMN_TEXT, 0},
    [AVAILABLE] = {"available", "Works", COLUMN_FLAG, 0},
    [MEANING] = {"meaning", "Meaning", COLUMN_TEXT, COLUMN_ELASTIC},
    [REASON] = {"reason", NULL, COLUMN_TEXT, 0},
};

typedef struct {
    table rows;
    const char *pattern;
    uint64_t limit;
    size_t matches;
    bool is_brief; /* The processor's own events are listed only if they work. */
    size_t left_out;
    machine_refusal first_refusal;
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
    table_cell *row = table_add_row(&list->rows);
    row[NAME] = cell_text(name);
    row[KIND] = cell_text(which.kind == EVENT_HARDWARE ? "hardware" : "software");
    row[PMU] = cell_text(pmu);
    row[AVAILABLE] = cell_flag(!error);
    row[MEANING] = cell_text(meaning);
    if (error) {
        machine_refusal refusal = machine_explain(&which, error);
        row[REASON] = cell_text(refusal.cause);
        if (!list->first_refusal.cause)
            list->first_refusal = refusal;
    }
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
    table_print_text(&list->rows, table_style_for(stdout), stdout);
    if (list->first_refusal.cause)
        prose_print("\nSome do not work, because %s: see 'sect doctor'.",
                    list->first_refusal.cause);
    if (list->left_out)
        prose_print("%zu of this processor's own events do not work: sect events '*' lists them.",
                    list->left_out);
    array_each(row, &list->rows.rows) {
        if ((*row)[AVAILABLE].number) {
            printf("\nNext: sect record -e %s -- PROGRAM\n", (*row)[NAME].text);
            break;
        }
    }
}

int events_command(int argc, char **argv)
{
    options given = {0};
    const char *pattern = flags_parse(&syntax, argc, argv, &given)[0] ?: "";
    listing list = {.limit = given.limit ?: UINT64_MAX, .is_brief = !*pattern && !given.json};
    list.pattern = arena_format(&list.rows.memory, "*%s*", pattern);
    table_add_columns(&list.rows, columns, COUNT_OF(columns));
    for (size_t i = 0; i < event_definition_count; i++)
        add_event(&list, NULL, event_definitions[i].name, event_definitions[i].meaning);
    add_processor_events(&list);

    if (given.json)
        table_print_json(&list.rows, NULL, "rows", stdout);
    else if (list.matches)
        print_text(&list);
    else
        message_print("no event matches '%s': 'sect events' lists them all", pattern);
    table_free(&list.rows);
    return EXIT_SUCCESS;
}
