#include "analysis/variables/tracker.h"

variables *variables_open(symbols *names, const variables_options *options, failure *why)
{
    variables *all = memory_allocate(1, sizeof *all);
    *all = (variables){.names = names, .wants_fields = options->wants_fields};
    array_push(&all->sites, NULL);
    for (size_t i = 0; i < options->type_count; i++)
        if (!heap_sites_parse_type(options->types[i], &all->catalog.memory,
                                   array_push(&all->types, (site_type){0}), why)) {
            variables_close(all);
            return NULL;
        }
    return all;
}

void variables_close(variables *all)
{
    if (!all)
        return;
    array_each(module, &all->modules)
        module_data_free(*module);
    array_free(&all->modules);
    array_free(&all->sites);
    array_free(&all->types);
    map_free(&all->module_by_names);
    map_free(&all->site_by_caller);
    type_guesses_free(&all->guesses);
    catalog_free(&all->catalog);
    free(all);
}

size_t variables_count(const variables *all)
{
    return all->catalog.variables.count;
}

size_t variables_field_count(const variables *all)
{
    return all->catalog.fields.count;
}

const variables_variable *variables_at(const variables *all, size_t index)
{
    return all->catalog.variables.items[index];
}

const variables_field *variables_field_at(const variables *all, size_t index)
{
    return all->catalog.fields.items[index];
}

bool variables_is_called(const variables_variable *variable, const char *typed)
{
    const char *name = variable->name;
    size_t length = strlen(name), typed_length = strlen(typed);
    if (typed_length >= length)
        return !strcmp(name, typed);
    const char *tail = name + length - typed_length;
    bool is_heap = variable->scope == SCOPE_HEAP && variable->is_named;
    if (is_heap && name[typed_length] == ' ' && !strncmp(name, typed, typed_length))
        return true;
    return !strcmp(tail, typed) &&
           (tail[-1] == ' ' ? is_heap : tail - name > 1 && !strncmp(tail - 2, "::", 2));
}

bool variables_check_types(const variables *all, failure *why)
{
    array_each(each, &all->types) {
        if (!each->has_site)
            return fail(why,
                        "--type '%s': no block is from %s:%u: give a line that a heap row names",
                        each->given, each->file, each->line);
        if (!each->has_type)
            return fail(
                why,
                "--type '%s': the debug information has no type '%s', or several: give another",
                each->given, each->type);
    }
    return true;
}

variables_tracker *variables_track(variables *all, trace_reader *reader)
{
    variables_tracker *tracker = memory_allocate(1, sizeof *tracker);
    *tracker = (variables_tracker){.all = all, .reader = reader};
    return tracker;
}

void variables_tracker_close(variables_tracker *tracker)
{
    if (!tracker)
        return;
    for (uint32_t i = 0; i < tracker->regions.count; i++) {
        const region *each = regions_at(&tracker->regions, REGION_FIRST + i);
        if (each->serial && each->kind >= REGION_BLOCK)
            tracker->all->catalog.variables.items[each->variable]->live_bytes -=
                each->end - each->start;
    }
    regions_free(&tracker->regions);
    array_free(&tracker->modules);
    array_free(&tracker->sites);
    free(tracker->access_storage);
    array_free(&tracker->threads);
    array_free(&tracker->last_places);
    array_free(&tracker->hits);
    free(tracker);
}

module_data *tracker_module(variables_tracker *tracker, const trace_module *module)
{
    if (!module)
        return NULL;
    module_data **known = array_slot(&tracker->modules, module->index);
    if (*known)
        return *known;
    variables *all = tracker->all;
    symbols_module *names = symbols_add_binary(all->names, &module->binary);
    uint32_t index = map_intern(&all->module_by_names, 0, (uintptr_t)names, all->modules.count);
    if (index == all->modules.count)
        array_push(&all->modules, module_data_create(&all->catalog, names));
    return *known = all->modules.items[index];
}

variables_variable *tracker_unnamed(variables *all, variables_scope scope)
{
    if (!all->unnamed[scope])
        all->unnamed[scope] = catalog_unnamed(&all->catalog, scope);
    return all->unnamed[scope];
}

void variables_spell(const variables_datum *datum, text *out)
{
    text_add(out, datum->variable->name);
    if (datum->type) {
        data_type_spell(datum->type, datum->offset, SPELL_ELEMENT, out);
    } else if (datum->has_offset && datum->offset) {
        text_add(out, "+");
        text_add_decimal(out, datum->offset, 0);
    }
}

bool variables_are_checked(const variables *all)
{
    return !all->wants_fields || all->guesses.are_checked;
}

bool variables_have_guesses(const variables *all)
{
    return all->guesses.by_variable.count;
}

bool variables_check_guesses(variables *all)
{
    return !variables_are_checked(all) && type_guesses_judge(&all->guesses);
}

void variables_begin_pass(variables *all)
{
    array_each(variable, &all->catalog.variables)
        (*variable)->block_count = 0;
}

void variables_leave_fields(variables *all)
{
    all->wants_fields = false;
}
