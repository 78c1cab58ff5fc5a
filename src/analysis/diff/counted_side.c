#include "analysis/diff/counted_side.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

static uint64_t identify(const symbols_binary *binary)
{
    const char *name = text_base_name(binary->path);
    uint64_t content = binary->build_id_size ? hash_bytes(binary->build_id, binary->build_id_size)
                                             : hash_mix(binary->size) + binary->modified_ns;
    return hash_mix(content) + hash_bytes(name, strlen(name));
}

static void add_binary(counted_side *counted, symbols *names, const symbols_binary *binary)
{
    uint64_t build = identify(binary);
    array_each(known, &counted->binaries)
        if (known->build == build && strcmp(known->path, binary->path) == 0)
            return;
    const char *path = arena_copy(&counted->memory, binary->path, strlen(binary->path));
    array_push(&counted->binaries, (counted_binary){path, build});
    if (*path == '/' && !symbols_module_file(symbols_add_binary(names, binary)))
        counted->lost_binary = path;
}

void counted_side_survey(counted_side *counted, const replay_source *source)
{
    for (size_t i = 0; i < trace_process_count(source->whole); i++) {
        trace_reader *reader = trace_reader_open(source->whole, i);
        for (const trace_event *event; (event = trace_next(reader));)
            if (event->kind == TRACE_MODULE_LOAD)
                add_binary(counted, source->names, &event->module->binary);
        trace_reader_close(reader);
    }
}

static bool is_shared(const counted_side *counted, const counted_side *other, const char *path)
{
    array_each(own, &counted->binaries)
        if (path && strcmp(own->path, path) == 0)
            array_each(theirs, &other->binaries)
                if (theirs->build == own->build)
                    return true;
    return false;
}

static diff_cost name_code(const counted_side *counted, const counted_side *other,
                           const memory_row *row)
{
    const symbols_function *function = row->location->frames->function;
    if (symbols_is_unnamed(function) && !is_shared(counted, other, row->path))
        return (diff_cost){.name = "(unnamed)"};
    return (diff_cost){.name = function->name, .module = function->module};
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

void counted_side_fill(counted_side *counted, const memory_profile *profile, measure which,
                       const counted_side *other)
{
    array_each(row, &profile->rows) {
        uint64_t count = measure_of(&row->counts, which);
        if (!count)
            continue;
        diff_cost cost = row->variable   ? name_data(&counted->memory, row)
                         : row->location ? name_code(counted, other, row)
                                         : (diff_cost){.name = row->name};
        cost.cost = (double)count;
        array_push(&counted->side.rows, cost);
        counted->side.total.cost += cost.cost;
    }
}

void counted_side_free(counted_side *counted)
{
    array_free(&counted->side.rows);
    array_free(&counted->binaries);
    arena_free(&counted->memory);
}
