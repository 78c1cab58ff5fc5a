#include "analysis/data/view.h"

#include "analysis/data/footprint.h"
#include "analysis/data/landing.h"
#include "analysis/data/subjects.h"
#include "analysis/profile/builder.h"

/* One function's part of a row. */
typedef struct {
    uint32_t row;
    const symbols_function *function;
    double cost;
} row_part;

typedef ARRAY(row_part) part_list;

static int compare_parts(const void *left, const void *right)
{
    const row_part *a = left, *b = right;
    return COMPARE(a->row, b->row)
               ?: COMPARE(b->cost, a->cost) ?: strcmp(a->function->name, b->function->name);
}

static void add_functions(profile *result, part_list *parts)
{
    array_sort(parts, compare_parts);
    profile_call *next = arena_allocate(&result->memory, parts->count + 1, sizeof *next);
    array_each(part, parts) {
        profile_row *row = &result->rows.items[part->row];
        row->function = row->function ?: part->function;
        row->calls = row->calls ?: next;
        row->call_count++;
        *next++ = (profile_call){part->function->name, part->cost};
    }
}

static void describe_row(profile *result, profile_row *row, const data_subject *subject,
                         footprint spread)
{
    arena *memory = &result->memory;
    const variables_variable *variable = subject->variable;
    spread = data_subject_footprint(subject, spread);
    profile_data data = {subject->scope, subject->size, spread.bytes, spread.is_lower_bound};
    row->data = arena_clone(memory, &data, 1, sizeof data);
    row->name = arena_string(memory, subject->name);
    row->total = row->self;
    row->module = variable && variable->module ? arena_string(memory, variable->module) : NULL;
    row->file = variable && variable->file ? arena_string(memory, variable->file) : NULL;
}

/* Rows have the numbers of their subjects. */
static void add_rows(builder *build)
{
    profile *result = build->result;
    data_subjects all;
    data_subjects_open(&all, build->names);
    footprints spreads = {0};
    part_list parts = {0};
    map part_numbers = {0};
    selection_each(thread, sample, &build->chosen, build->run) {
        data_finding found = data_subjects_find(&all, thread, sample);
        if (found.subject == result->rows.count)
            builder_add_row(build, NULL);
        cost_add_sample(&result->rows.items[found.subject].self, sample);
        if (found.has_address)
            footprints_add(&spreads, found.subject, thread->process, found.address);
        const symbols_function *function = code_names_outermost(
            code_names_location(build->names, build->run->frames.items[sample->stack].location));
        row_part *part = array_slot(
            &parts, map_intern(&part_numbers, found.subject, (uintptr_t)function, parts.count));
        *part = (row_part){found.subject, function, part->cost + sample->cost};
    }
    for (uint32_t i = 0; i < result->rows.count; i++)
        describe_row(result, &result->rows.items[i], &all.subjects.items[i],
                     footprints_estimate(&spreads, i));
    add_functions(result, &parts);
    builder_add_counted_rows(build, &result->unsampled, 0);
    map_free(&part_numbers);
    array_free(&parts);
    footprints_free(&spreads);
    data_subjects_close(&all);
}

bool data_view_build(profile *result, code_names *names, const char *directory,
                     const profile_query *query, failure *why)
{
    profile_query whole = *query;
    whole.add_rows = add_rows;
    if (query->filter.cost != COST_CPU)
        return fail(why, "only CPU time is known by data: leave out --cost");
    if (!data_subjects_exist(names->run, why) || !profile_build(result, names, &whole, why))
        return false;
    array_push(&result->notes,
               "this is sampled time at accesses, cache hits included, and no count of misses");
    const char *doubt = landing_doubt(directory, &result->memory);
    if (doubt)
        array_push(&result->notes, doubt);
    return true;
}
