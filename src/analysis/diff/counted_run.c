#include "analysis/diff/counted_run.h"

#include <inttypes.h>
#include <string.h>

static void add_binary(arena *memory, traced_binaries *found, symbols *names,
                       const symbols_binary *binary)
{
    uint64_t build = diff_build_of(binary->path, binary->build_id, binary->build_id_size,
                                   binary->size, binary->modified_ns);
    array_each(known, &found->all)
        if (known->build == build && strcmp(known->path, binary->path) == 0)
            return;
    const char *path = arena_string(memory, binary->path);
    array_push(&found->all, (traced_binary){path, build});
    if (*path == '/' && !symbols_module_file(symbols_add_binary(names, binary)))
        found->lost = path;
}

traced_binaries counted_run_find_binaries(arena *memory, const replay_source *source)
{
    traced_binaries found = {0};
    for (size_t i = 0; i < trace_process_count(source->whole); i++) {
        trace_reader *reader = trace_reader_open(source->whole, i);
        for (const trace_event *event; (event = trace_next(reader));)
            if (event->kind == TRACE_MODULE_LOAD)
                add_binary(memory, &found, source->names, &event->module->binary);
        trace_reader_close(reader);
    }
    return found;
}

static diff_cost name_code(const traced_binaries *binaries, const memory_row *row)
{
    const symbols_function *function = row->location->frames->function;
    diff_cost named = {.name = function->name, .module = function->module};
    if (!symbols_is_unnamed(function))
        return named;
    array_each(binary, &binaries->all)
        if (row->path && strcmp(binary->path, row->path) == 0)
            named.build = binary->build;
    return named.build ? named : (diff_cost){.name = "(unnamed)"};
}

static const char *without(arena *memory, const char *name, const char *part)
{
    const char *at = strstr(name, part);
    return at ? arena_format(memory, "%.*s%s", (int)(at - name), name, at + strlen(part)) : name;
}

/* "main+0x2a" gives "main". */
static const char *without_offset(arena *memory, const char *name)
{
    const char *plus = strstr(name, "+0x");
    size_t length = plus ? 3 + strspn(plus + 3, "0123456789abcdef") : 0;
    return plus ? without(memory, name, arena_copy(memory, plus, length)) : name;
}

/* An edit moves lines and addresses, and versions often differ in their file's name. */
static diff_cost name_data(arena *memory, const memory_row *row)
{
    const variables_variable *variable = row->variable;
    const char *name = row->name;
    if (variable->scope == SCOPE_HEAP && !variable->line)
        return (diff_cost){.name = without_offset(memory, name), .module = variable->module};
    if (variable->scope == SCOPE_HEAP)
        name = without(memory, name, arena_format(memory, ":%" PRIu32, variable->line));
    else if (!variable->is_named && variable->module)
        name = without(memory, name, arena_format(memory, "%s ", variable->module));
    if (variable->function && variable->is_named)
        name = arena_format(memory, "%s in %s", name, variable->function);
    return (diff_cost){.name = name, .module = variable->module};
}

diff_run counted_run_make(arena *memory, const memory_profile *profile, measure which,
                          const traced_binaries *binaries)
{
    diff_run run = {0};
    array_each(row, &profile->rows) {
        uint64_t count = measure_of(&row->counts, which);
        if (!count)
            continue;
        diff_cost cost = row->variable   ? name_data(memory, row)
                         : row->location ? name_code(binaries, row)
                                         : (diff_cost){.name = row->name};
        cost.name = arena_string(memory, cost.name);
        cost.module = cost.module ? arena_string(memory, cost.module) : NULL;
        cost.cost = (double)count;
        array_push(&run.rows, cost);
        run.total.cost += cost.cost;
    }
    return run;
}
