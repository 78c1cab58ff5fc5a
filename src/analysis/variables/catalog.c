#include "analysis/variables/catalog.h"

#include "base/hash.h"

enum { NO_PATH = 2 }; /* A path's hash is 0, or odd. */

static const struct {
    const char *name, *stand_in;
} scopes[] = {
    [SCOPE_GLOBAL] = {"global", "(unnamed global)"}, [SCOPE_STACK] = {"stack", "(unnamed stack)"},
    [SCOPE_HEAP] = {"heap", "(unnamed heap)"},       [SCOPE_TLS] = {"tls", "(unnamed tls)"},
    [SCOPE_OTHER] = {"other", "(unnamed)"},
};

const char *variables_scope_name(variables_scope scope)
{
    return scopes[scope].name;
}

/* Replaces a string by the pool's copy, and adds it to a key. */
static uint64_t intern(catalog *all, const char **string, uint64_t key)
{
    if (*string)
        *string = string_pool_intern(&all->strings, *string);
    return hash_mix(key + (uintptr_t)*string);
}

variables_variable *catalog_variable(catalog *all, variables_variable description,
                                     uint64_t distinction)
{
    uint64_t key = hash_mix(distinction) + description.line;
    key = intern(all, &description.name, key);
    key = intern(all, &description.function, key);
    key = intern(all, &description.module, key);
    key = intern(all, &description.file, key);
    key += description.type ? data_type_innermost(description.type)->size : 0;
    description.index = map_intern(&all->by_identity, description.scope, key, all->variables.count);
    if (description.index < all->variables.count)
        return all->variables.items[description.index];

    variables_variable *variable = arena_allocate(&all->memory, 1, sizeof *variable);
    *variable = description;
    return *array_push(&all->variables, variable);
}

variables_variable *catalog_unnamed(catalog *all, variables_scope scope)
{
    return catalog_variable(
        all, (variables_variable){.scope = scope, .name = scopes[scope].stand_in}, 0);
}

uint32_t catalog_field(catalog *all, const variables_variable *variable, const data_type *type,
                       uint64_t offset, data_leaf *leaf)
{
    *leaf = data_type_leaf(type, offset);
    uint32_t index = map_intern(&all->by_path, variable->index, type ? leaf->path_hash : NO_PATH,
                                all->fields.count);
    if (index < all->fields.count)
        return index;

    char buffer[1024];
    text path = TEXT_IN(buffer);
    data_type_spell(type, offset, SPELL_FIELD, &path);
    variables_field *field = arena_allocate(&all->memory, 1, sizeof *field);
    *field = (variables_field){index,
                               variable,
                               arena_format(&all->memory, "%s%s", variable->name, path.bytes),
                               leaf->first_start,
                               type ? leaf->size : variable->size,
                               leaf->member};
    array_push(&all->fields, field);
    return index;
}

void catalog_free(catalog *all)
{
    array_free(&all->variables);
    array_free(&all->fields);
    map_free(&all->by_identity);
    map_free(&all->by_path);
    string_pool_free(&all->strings);
    arena_free(&all->memory);
}
