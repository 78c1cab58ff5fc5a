#include "analysis/variables/catalog.h"

#include <string.h>

#include "base/hash.h"
#include "base/macros.h"

enum { NO_PATH = 2 };      /* A path's hash is 0, or odd. */
enum { MAX_COVERED = 64 }; /* Only the instructions that save all registers cover more bytes. */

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
                               leaf->member,
                               &field->index,
                               1};
    array_push(&all->fields, field);
    return index;
}

/* "a[].b.x" and "a[].b.y" give "a[].b.{x,y}". */
static const char *name_group(catalog *all, const uint32_t *covered, uint32_t count)
{
    const variables_field *first = all->fields.items[covered[0]];
    size_t least = strlen(first->variable->name), shared = strlen(first->name);
    for (uint32_t i = 1; i < count; i++)
        while (strncmp(first->name, all->fields.items[covered[i]]->name, shared) != 0)
            shared--;
    while (shared > least && !strchr(".%", first->name[shared - 1]))
        shared--;
    char buffer[1024];
    text list = TEXT_IN(buffer);
    for (uint32_t i = 0; i < count; i++) {
        text_add(&list, i ? "," : "");
        text_add(&list, all->fields.items[covered[i]]->name + shared);
    }
    return arena_format(&all->memory, "%.*s{%s}", (int)shared, first->name, list.bytes);
}

static uint32_t find_group(catalog *all, const uint32_t *covered, uint32_t count)
{
    uint32_t index = map_intern(&all->by_members, count,
                                hash_bytes(covered, count * sizeof *covered), all->fields.count);
    if (index < all->fields.count)
        return index;
    const variables_field *last = all->fields.items[covered[count - 1]];
    variables_field *group =
        arena_clone(&all->memory, all->fields.items[*covered], 1, sizeof *group);
    group->index = index;
    group->name = name_group(all, covered, count);
    group->size = last->offset + last->size - group->offset;
    group->covered = arena_clone(&all->memory, covered, count, sizeof *covered);
    group->covered_count = count;
    array_push(&all->fields, group);
    return index;
}

/* Keeps the list in order of offset, and free of repeats. Returns its new length. */
static uint32_t insert_field(const catalog *all, uint32_t *list, uint32_t count, uint32_t field)
{
    uint32_t place = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (list[i] == field)
            return count;
        place += all->fields.items[list[i]]->offset <= all->fields.items[field]->offset;
    }
    memmove(list + place + 1, list + place, (count - place) * sizeof *list);
    list[place] = field;
    return count + 1;
}

static uint32_t list_covered(catalog *all, const variables_variable *variable,
                             const data_type *type, uint64_t offset, uint64_t size)
{
    uint32_t covered[MAX_COVERED], count = 0;
    data_leaf leaf;
    for (uint64_t done = 0, run; done < size; done += MAX(MIN(run, size), 1)) {
        uint32_t field = catalog_field(all, variable, type, offset + done, &leaf);
        run = data_leaf_run(&leaf, offset + done);
        if (!leaf.is_gap && !(leaf.is_rest && count))
            count = insert_field(all, covered, count, field);
    }
    if (!count)
        return catalog_field(all, variable, type, offset, &leaf);
    return count == 1 ? covered[0] : find_group(all, covered, count);
}

/* A loop that clears an array comes here at every step, so the answers are kept. */
uint32_t catalog_covered(catalog *all, const variables_variable *variable, const data_type *type,
                         uint64_t offset, uint64_t size)
{
    size = MIN(size, MAX_COVERED);
    uint64_t stride = data_type_innermost(type)->size;
    if (type->kind == TYPE_ARRAY && stride && (!type->count || offset + size <= type->size))
        offset %= stride;
    uint64_t key = hash_mix(hash_mix((uintptr_t)type) + offset) + size;
    uint32_t known = map_get(&all->by_access, variable->index, key);
    return known != MAP_ABSENT ? known
                               : map_intern(&all->by_access, variable->index, key,
                                            list_covered(all, variable, type, offset, size));
}

void catalog_free(catalog *all)
{
    array_free(&all->variables);
    array_free(&all->fields);
    map_free(&all->by_identity);
    map_free(&all->by_path);
    map_free(&all->by_members);
    map_free(&all->by_access);
    string_pool_free(&all->strings);
    arena_free(&all->memory);
}
