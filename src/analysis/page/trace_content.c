#include "analysis/page/trace_content.h"

#include "analysis/memory/memory_profile.h"
#include "analysis/memory/reuse.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/table.h"

/* These bound the size of the page, at about what its panels have room to draw. */
enum { MAX_VARIABLES = 200, MAX_SET_COLUMNS = 1024, MAX_PARTS = 512, SLICES = 300 };

/* A variable as the page shows it. One last entry stands for all that are left out. */
typedef struct {
    const variables_variable *variable;
    memory_counts counts;
    json_t *described;
} shown_variable;

typedef struct {
    json_t *head;
    replay_source *source;
    memory_query query;
    ARRAY(shown_variable) shown;
    map numbers; /* From a variable's index to its place in `shown`. */
    arena memory;
} describer;

static json_t *whole_json(uint64_t number)
{
    return json_integer((json_int_t)number);
}

static json_t *counts_json(const memory_counts *counts)
{
    return json_pack("{so so so s[ooo] so so}", "accesses",
                     whole_json(memory_counts_accesses(counts)), "d1",
                     whole_json(memory_counts_d1_misses(counts)), "ll",
                     whole_json(memory_counts_ll_misses(counts)), "causes",
                     whole_json(counts->first_causes[CAUSE_COLD]),
                     whole_json(counts->first_causes[CAUSE_CAPACITY]),
                     whole_json(counts->first_causes[CAUSE_CONFLICT]), "fetched",
                     whole_json(counts->fetched_bytes), "used", whole_json(counts->used_bytes));
}

static json_t *add_list(json_t *object, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(object, key, list);
    return list;
}

static int compare_misses(const void *left, const void *right)
{
    const memory_counts *a = &((const shown_variable *)left)->counts;
    const memory_counts *b = &((const shown_variable *)right)->counts;
    return COMPARE(memory_counts_d1_misses(b), memory_counts_d1_misses(a))
               ?: COMPARE(memory_counts_accesses(b), memory_counts_accesses(a));
}

static void choose_variables(describer *work, const memory_profile *fields)
{
    array_extend(&work->shown, variables_count(work->source->data));
    array_each(row, &fields->cells) {
        shown_variable *owner = &work->shown.items[row->variable->index];
        owner->variable = row->variable;
        memory_counts_add(&owner->counts, &row->counts);
    }
    array_sort(&work->shown, compare_misses);
    while (work->shown.count && !work->shown.items[work->shown.count - 1].variable)
        work->shown.count--;
    json_object_set_new(work->head, "variableCount", whole_json(work->shown.count));
    for (size_t i = 0; i < MIN(work->shown.count, MAX_VARIABLES); i++)
        map_intern(&work->numbers, 0, work->shown.items[i].variable->index, i);
    for (; work->shown.count > MAX_VARIABLES + 1; work->shown.count--)
        memory_counts_add(&work->shown.items[MAX_VARIABLES].counts,
                          &work->shown.items[work->shown.count - 1].counts);
    if (work->shown.count > MAX_VARIABLES)
        work->shown.items[MAX_VARIABLES].variable = NULL;
}

static size_t number_of(const describer *work, const variables_variable *variable)
{
    return MIN(map_get(&work->numbers, 0, variable->index), MAX_VARIABLES);
}

static size_t part_of(const data_type *record, const variables_field *field)
{
    size_t part = 0;
    while (record->parts[part].end <= field->offset && part + 1 < record->part_count)
        part++;
    return part;
}

/* An access to several fields of one member counts once for that member. */
static void count_parts(const describer *work, const variables_variable *variable,
                        const memory_profile *fields, memory_counts *counts)
{
    const data_type *record = data_type_innermost(variable->type);
    array_each(row, &fields->rows)
        if (row->variable == variable)
            memory_counts_add(&counts[part_of(record, row->field)], &row->counts);
    array_each(cell, &fields->cells) {
        size_t last = SIZE_MAX;
        for (uint32_t i = 0; cell->variable == variable && i < cell->field->covered_count; i++) {
            size_t part =
                part_of(record, variables_field_at(work->source->data, cell->field->covered[i]));
            for (size_t kind = 0; part == last && kind < COUNT_OF(counts->accesses); kind++)
                counts[part].accesses[kind] -= cell->counts.accesses[kind];
            last = part;
        }
    }
}

static json_t *layout_json(describer *work, const variables_variable *variable,
                           const memory_profile *fields)
{
    const data_type *record = variable->type ? data_type_innermost(variable->type) : NULL;
    if (!record || record->kind != TYPE_RECORD || !record->size || record->part_count > MAX_PARTS)
        return json_null();
    memory_counts *counts = arena_allocate(&work->memory, record->part_count, sizeof *counts);
    count_parts(work, variable, fields, counts);
    json_t *layout = json_pack("{so so}", "name", table_json_string(record->name ?: "(unnamed)"),
                               "size", whole_json(record->size));
    json_t *parts = add_list(layout, "parts");
    for (size_t i = 0; i < record->part_count; i++) {
        const data_part *part = &record->parts[i];
        uint64_t size = MIN(part->end, record->size) - MIN(part->start, record->size);
        if (size || memory_counts_accesses(&counts[i]))
            json_array_append_new(parts,
                                  json_pack("{so so so so}", "name", table_json_string(part->name),
                                            "offset", whole_json(part->start), "size",
                                            whole_json(size), "counts", counts_json(&counts[i])));
    }
    return layout;
}

static json_t *variable_json(describer *work, const shown_variable *shown,
                             const memory_profile *fields)
{
    static const variables_variable others = {.name = "(other variables)", .scope = SCOPE_OTHER};
    const variables_variable *variable = shown->variable ?: &others;
    const char *place =
        variable->file
            ? arena_format(&work->memory, "%s:%u", text_base_name(variable->file), variable->line)
            : variable->module;
    return json_pack(
        "{so so ss so so so sb so}", "name", table_json_string(variable->name), "owner",
        table_json_string(variable->is_named ? variable->function ?: "" : ""), "scope",
        variables_scope_name(variable->scope), "place", table_json_string(place ?: ""), "size",
        whole_json(variable->is_named ? variable->size : 0), "counts", counts_json(&shown->counts),
        "isTyped", variable->type != NULL, "layout", layout_json(work, variable, fields));
}

static void describe_variables(describer *work, const memory_profile *fields)
{
    choose_variables(work, fields);
    json_object_set_new(work->head, "totals", counts_json(&fields->totals));
    json_t *list = add_list(work->head, "variables");
    array_each(shown, &work->shown) {
        shown->described = variable_json(work, shown, fields);
        json_array_append_new(list, shown->described);
    }
}

static void describe_sets(describer *work, const memory_profile *sets)
{
    uint64_t set_count = cache_shape_sets(work->query.simulation.caches.d1);
    uint64_t together = (set_count + MAX_SET_COLUMNS - 1) / MAX_SET_COLUMNS;
    uint64_t columns = (set_count + together - 1) / together;
    json_object_set_new(work->head, "setsTogether", whole_json(together));
    struct {
        uint64_t accesses, misses;
    } *cells = arena_allocate(&work->memory, (work->shown.count + 1) * columns, sizeof *cells), *at;
    array_each(cell, &sets->cells) {
        at = &cells[MIN(number_of(work, cell->variable), work->shown.count) * columns +
                    cell->number / together];
        at->accesses += memory_counts_accesses(&cell->counts);
        at->misses += memory_counts_d1_misses(&cell->counts);
    }
    at = cells;
    array_each(shown, &work->shown) {
        json_t *hits = add_list(shown->described, "setHits"),
               *misses = add_list(shown->described, "setMisses");
        for (size_t i = 0; i < columns; i++, at++) {
            json_array_append_new(hits, whole_json(at->accesses - at->misses));
            json_array_append_new(misses, whole_json(at->misses));
        }
    }
}

static void describe_slices(describer *work, const memory_profile *slices)
{
    json_t *list = add_list(work->head, "slices");
    array_each(row, &slices->rows)
        json_array_append_new(list,
                              json_pack("{so si so so so}", "program", table_json_string(row->name),
                                        "pid", row->process->pid, "start", whole_json(row->number),
                                        "instructions", whole_json(row->counts.instructions),
                                        "counts", counts_json(&row->counts)));
}

static bool describe_view(describer *work, replay_source *source, memory_view view,
                          void (*describe)(describer *work, const memory_profile *profile),
                          failure *why)
{
    work->query.view = view;
    memory_profile profile;
    bool built = memory_profile_build(&profile, source, &work->query, why);
    if (built)
        describe(work, &profile);
    memory_profile_free(&profile);
    return built;
}

/* Slices need no names, which are most of a pass's cost. */
static bool describe_time(describer *work, failure *why)
{
    replay_source sliced = *work->source;
    uint64_t instructions = 0;
    for (size_t i = 0; i < trace_process_count(sliced.whole); i++)
        instructions += trace_process_at(sliced.whole, i)->totals.instructions;
    sliced.data = NULL;
    sliced.slice = instructions / SLICES + 1;
    return describe_view(work, &sliced, MEMORY_BY_TIME, describe_slices, why);
}

/* Four sizes for each doubling. Each is the start of a bucket, so the curve is exact there. */
static uint64_t next_size(uint64_t lines)
{
    return lines + MAX((UINT64_C(1) << (63 - __builtin_clzll(lines))) / 4, 1);
}

static void add_curve(describer *work, const reuse_profile *reuse, uint64_t lines)
{
    uint64_t misses[MAX_VARIABLES + 1] = {0};
    array_each(row, &reuse->rows)
        misses[number_of(work, (*row)->variable)] += reuse_misses(*row, lines);
    for (size_t i = 0; i < work->shown.count; i++)
        json_array_append_new(json_object_get(work->shown.items[i].described, "curve"),
                              whole_json(misses[i]));
}

static bool describe_curves(describer *work, failure *why)
{
    cache_shape d1 = work->query.simulation.caches.d1;
    reuse_profile reuse;
    bool built = reuse_build(&reuse, work->source, d1.line, false, why);
    json_t *sizes = add_list(work->head, "sizes");
    array_each(shown, &work->shown)
        add_list(shown->described, "curve");
    for (uint64_t lines = 1; built; lines = next_size(lines)) {
        json_array_append_new(sizes, whole_json(lines * d1.line));
        add_curve(work, &reuse, lines);
        if (lines * d1.line > 2 * d1.size &&
            reuse_misses(&reuse.totals, lines / 2) <= reuse.totals.cold)
            break;
    }
    reuse_free(&reuse);
    return built;
}

bool trace_content_describe(json_t *head, replay_source *source, const cache_setup *caches,
                            failure *why)
{
    describer work = {
        head, source,
        .query = {.order = MEMORY_ORDER_NAME, .simulation = {*caches, .with_causes = true}}};
    bool done = describe_view(&work, source, MEMORY_BY_FIELD, describe_variables, why) &&
                describe_view(&work, source, MEMORY_BY_SET, describe_sets, why) &&
                describe_time(&work, why) && describe_curves(&work, why);
    array_free(&work.shown);
    map_free(&work.numbers);
    arena_free(&work.memory);
    return done;
}
