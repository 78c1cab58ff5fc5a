#include "cli/common/own_lines.h"

#include "base/macros.h"

/* With fewer, a line's share says little, and a short run should end at once. */
enum { FEWEST_SAMPLES = 20 };
/* A smaller line is not worth changing. */
static const double least_row_share = 0.01;

static double sampled_cost(const profile *result)
{
    return result->total.cost - result->total.counted;
}

static bool libraries_hold_most(input *opened, const profile *whole)
{
    double cost = 0;
    array_each(row, &whole->rows)
        if (row->function && !input_row_is_own(opened, row))
            cost += row->self.cost;
    return cost > OWN_CODE_LEADS_ABOVE * sampled_cost(whole);
}

static bool is_own(const profile_row *row)
{
    return row->function && !row->function->is_stand_in;
}

static bool may_have_own_code(input *opened)
{
    return input_has_local_code(opened) || opened->judge.has_local_install;
}

void own_lines_find(own_lines *own, input *opened, const lookup_options *lookup,
                    const profile *whole, const profile_filter *filter)
{
    if (!opened->names.trimmed && whole->total.samples >= FEWEST_SAMPLES &&
        may_have_own_code(opened) && libraries_hold_most(opened, whole))
        own_lines_build(own, opened, lookup, whole, filter);
}

void own_lines_build(own_lines *own, input *opened, const lookup_options *lookup,
                     const profile *whole, const profile_filter *filter)
{
    if (!may_have_own_code(opened))
        return;
    failure unavailable;
    symbols_options options = input_symbols_options(lookup, SYMBOLS_LINES);
    if (!code_names_open(&own->names, opened->run, opened->directory, &options, &unavailable))
        return;
    /* A filter may name a function that a library inlined. */
    for (uint32_t i = 0; !filter->function && i < opened->run->modules.count; i++)
        if (!own_code_may_hold(&opened->judge, i))
            symbols_skip_debug_info(code_names_module(&own->names, i));
    trimmed_stacks_apply(&own->names, &(frame_rules){.own = true});

    profile_query query = {.view = VIEW_LINE, .filter = *filter};
    double cost = 0;
    if (profile_build(&own->lines, &own->names, &query, &unavailable))
        array_each(row, &own->lines.rows)
            cost += is_own(row) ? row->self.cost : 0;
    own->leads = cost > 0 && cost >= OWN_CODE_LEAST_SHARE * sampled_cost(whole);
    if (own->leads && !input_has_local_code(opened))
        own->leads = own_lines_first(own)->line;
}

void own_lines_free(own_lines *own)
{
    profile_free(&own->lines);
    if (own->names.symbols)
        code_names_close(&own->names);
}

const profile_row *own_lines_first(const own_lines *own)
{
    array_each(row, &own->lines.rows)
        if (own->leads && is_own(row))
            return row;
    return NULL;
}

size_t own_lines_worth_showing(const profile *lines, size_t limit)
{
    size_t count = 1;
    while (count < MIN(limit, lines->rows.count) &&
           lines->rows.items[count].self.cost >= least_row_share * lines->total.cost)
        count++;
    return count;
}

void own_lines_print(const own_lines *own, size_t limit, printer to)
{
    print_line_to(to, "Most of it is in libraries, on behalf of %s:",
                  own_lines_first(own)->file && own_lines_first(own)->line
                      ? "these lines of yours"
                      : "these functions of yours (-g adds lines)");
    profile_table_print(&own->lines, LAYOUT_BRIEF, own_lines_worth_showing(&own->lines, limit), to);
}
