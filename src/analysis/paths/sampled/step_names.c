#include "analysis/paths/sampled/step_names.h"

static const calling_context *function_context(const step_names *naming, uint32_t stage)
{
    const calling_context *contexts = naming->tree->contexts.items;
    return &contexts[contexts[stage].is_self ? contexts[stage].caller : stage];
}

static bool is_taken(step_names *naming, const char *label)
{
    size_t count = naming->labels.strings.count;
    return string_pool_number(&naming->labels, label) < count;
}

/* "parse", "commit/fsync" with a library's function, and "commit/fsync[file]" for a wait. */
static const char *plain_name(const step_names *naming, uint32_t stage)
{
    arena *memory = &naming->run->memory;
    const calling_context *own = &naming->tree->contexts.items[stage];
    const char *name = own->function->name;
    if (own->call)
        name = own->function->is_stand_in || symbols_is_unnamed(own->function)
                   ? own->call
                   : arena_format(memory, "%s/%s", name, own->call);
    return own->wait ? arena_format(memory, "%s[%s]", name, own->wait) : arena_string(memory, name);
}

/* "read+inflate" for a mix, and "solve/factor" where the caller is part of a cycle or tells
 * namesakes apart. */
static const char *label_of(step_names *naming, uint32_t stage)
{
    arena *memory = &naming->run->memory;
    const calling_context *own = function_context(naming, stage);
    const char *name = plain_name(naming, stage);
    uint32_t companion = naming->stages[stage].companion;
    if (companion)
        name = arena_format(memory, "%s+%s", name, plain_name(naming, companion));
    const calling_context *contexts = naming->tree->contexts.items, *outermost = NULL;
    for (const calling_context *caller = &contexts[own->caller]; caller->function;
         caller = &contexts[caller->caller])
        outermost = caller->is_in_a_cycle ? caller : outermost;
    if (outermost)
        name = arena_format(memory, "%s/%s", outermost->function->name, name);

    const char *label = name;
    for (unsigned tries = 1; is_taken(naming, label); tries++)
        label = tries == 1 && contexts[own->caller].function
                    ? arena_format(memory, "%s/%s", contexts[own->caller].function->name, name)
                    : arena_format(memory, "%s#%u", name, MAX(tries, 2));
    return label;
}

static const char *copy_of(arena *memory, const char *string)
{
    return string ? arena_string(memory, string) : NULL;
}

uint32_t step_names_symbol(step_names *naming, uint32_t stage)
{
    uint32_t *known = array_slot(&naming->symbols, stage);
    if (stage != CONTEXT_BREAK && !*known) {
        arena *memory = &naming->run->memory;
        const symbols_function *function = naming->tree->contexts.items[stage].function;
        sequence_symbol symbol = {.label = label_of(naming, stage),
                                  .function = copy_of(memory, function->name),
                                  .module = copy_of(memory, function->module),
                                  .file = copy_of(memory, function->file)};
        symbol.brief = symbol.label;
        *known = sequence_add_symbol(naming->run, symbol);
    }
    return *known;
}

void step_names_free(step_names *naming)
{
    array_free(&naming->symbols);
    string_pool_free(&naming->labels);
}
