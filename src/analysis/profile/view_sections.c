/* The view of sections: recounted from the samples, or merged from the processes' trees. */
#include <math.h>

#include "analysis/profile/sections.h"

const char *sections_list_with(arena *memory, const char *list, size_t position, const char *name)
{
    if (position > NAMED_FUNCTIONS)
        return list;
    return position == 0
               ? name
               : arena_format(memory, "%s, %s", list, position < NAMED_FUNCTIONS ? name : "...");
}

profile_row *sections_add_row(builder *build, const section *leaf, const char *functions)
{
    profile_row *row = builder_add_row(build, "(other sections)");
    if (!leaf->size)
        return row;
    bool has_returns = recording_has_flag(build->run, PROCESS_RETURNS);
    profile_section *place = arena_allocate(&build->result->memory, 1, sizeof *place);
    *place = (profile_section){leaf->start, leaf->size, leaf->min,
                               leaf->max,   functions,  has_returns ? leaf->returns : NAN};
    row->name = functions;
    row->module = symbols_module_name(code_names_module(build->names, leaf->module));
    row->section = place;
    return row;
}

void view_sections(builder *build)
{
    if (build->run->sections_only)
        sections_merge(build);
    else
        sections_recount(build);
    builder_add_counted_rows(build, &build->result->unsampled, 0);
}
