/* One object for each function, and the names by which it is known. */
#include "base/hash.h"
#include "base/short_name.h"
#include "base/text.h"
#include "symbols/folded_name.h"
#include "symbols/state.h"

/* "NAME [FILE]", with a number too if that is taken, as by two files with one base name. */
static void give_longer_name(symbols *all, function_entry *entry)
{
    symbols_function *function = &entry->shown;
    if (!entry->is_static || function->longer_name)
        return;
    const char *place = function->file ? text_base_name(function->file) : function->module;
    uint64_t key = hash_mix((uintptr_t)function->name) + hash_string(place, SIZE_MAX);
    uint32_t number = 1;
    while (map_intern(&all->longer_name_uses, number, key, function->index) != function->index)
        number++;
    function->longer_name =
        number == 1 ? arena_format(&all->memory, "%s [%s]", function->name, place)
                    : arena_format(&all->memory, "%s [%s #%u]", function->name, place, number);
}

symbols_function *functions_intern(symbols_module *module, const char *name, const char *file,
                                   uint64_t scope)
{
    symbols *all = module->owner;
    name = state_intern(all, name);
    /* The workers of one server compile the same functions, so all processes share theirs. */
    uint32_t group = module->recorded.path ? module->notes.module_number : 0;
    uint32_t index = map_intern(&all->function_by_name, group, hash_mix((uintptr_t)name) + scope,
                                all->functions.count);
    if (index < all->functions.count)
        return &all->functions.items[index]->shown;

    function_entry *entry = arena_allocate(&all->memory, 1, sizeof *entry);
    *entry = (function_entry){{name, module->name, sources_path(module, file), .index = index},
                              .is_static = scope != 0};
    array_push(&all->functions, entry);
    uint32_t first = map_intern(&all->first_namesake, 0, (uintptr_t)name, index);
    if (first != index) {
        give_longer_name(all, all->functions.items[first]);
        give_longer_name(all, entry);
    }
    return &entry->shown;
}

/* Whether `own` is `name` alone, with parameters, or with a label such as " (OpenMP region 0)". */
static bool starts_with_name(const char *own, const char *name)
{
    size_t length = strlen(name);
    return strncmp(own, name, length) == 0 &&
           (!own[length] || own[length] == '(' || !strncmp(own + length, " (", 2));
}

bool symbols_is_named(const symbols_function *function, const char *name)
{
    const char *own = function->name;
    if (starts_with_name(own, name) || folded_name_lists(own, name))
        return true;
    /* This runs for each frame, so only a name with the right last part is shortened. */
    const char *colon = strrchr(name, ':');
    if (!strpbrk(own, "<([") || !strstr(own, colon ? colon + 1 : name))
        return false;
    arena memory = {0};
    bool is_same = starts_with_name(short_name_bare(&memory, own), name);
    arena_free(&memory);
    return is_same;
}

bool symbols_location_holds(const symbols_location *location, const char *name)
{
    for (uint32_t i = 0; i < location->frame_count; i++)
        if (symbols_is_named(location->frames[i].function, name) ||
            symbols_is_in_file(&location->frames[i], name))
            return true;
    return false;
}

bool symbols_is_in_file(const symbols_frame *frame, const char *typed)
{
    const char *dot = frame->file ? strrchr(typed, '.') : NULL;
    if (!dot)
        return false;
    const char *end = dot + strcspn(dot, ":");
    while (strncmp(typed, "./", 2) == 0 || strncmp(typed, "../", 3) == 0)
        typed = strchr(typed, '/') + 1;
    size_t length = end > typed ? (size_t)(end - typed) : 0, whole = strlen(frame->file);
    if (!length || length > whole)
        return false;
    const char *tail = frame->file + whole - length;
    return strncmp(tail, typed, length) == 0 && (tail == frame->file || tail[-1] == '/');
}

const symbols_location *symbols_stand_in(symbols_module *module, const char *name)
{
    symbols_function *function = functions_intern(module, name, NULL, 0);
    function->is_stand_in = true;
    symbols_location *location =
        arena_allocate(&module->owner->memory, 1, sizeof *location + sizeof(symbols_frame));
    location->frames[location->frame_count++].function = function;
    return location;
}
