#include "analysis/variables/heap_sites.h"

#include <inttypes.h>

#include "analysis/variables/locals.h"
#include "analysis/variables/receiver.h"
#include "analysis/variables/statics.h"
#include "base/macros.h"

typedef struct {
    trace_allocator allocator;
    arena scratch;
    receiver_answer received;
    bool is_from_container; /* A library's allocator gave the type. */

    /* The best place so far. */
    const site_caller *caller;
    const symbols_frame *frame;
    enum { IN_NOTHING, IN_RUNTIME, IN_LIBRARY, IN_WRAPPER, IN_USERS_CODE } quality;
} naming;

bool heap_sites_parse_type(const char *given, arena *memory, site_type *parsed, failure *why)
{
    const char *equals = strchr(given, '=');
    const char *colon = equals ? memrchr(given, ':', (size_t)(equals - given)) : NULL;
    char *end = NULL;
    unsigned long line = colon ? strtoul(colon + 1, &end, 10) : 0;
    const char *type = equals ? equals + 1 + strspn(equals + 1, " ") : "";
    if (!line || line > UINT32_MAX || end != equals || colon == given || !*type)
        return fail(
            why, "--type cannot be '%s': give FILE:LINE=TYPE, such as 'main.c:42=struct particle'",
            given);
    static const char *const keywords[] = {"struct ", "class ", "union "};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (!strncmp(type, keywords[i], strlen(keywords[i])))
            type += strlen(keywords[i]);
    /* DWARF names a type without its namespaces. */
    for (const char *scope; (scope = strstr(type, "::")) && scope < type + strcspn(type, "<");)
        type = scope + 2;
    *parsed =
        (site_type){given, arena_copy(memory, given, (size_t)(colon - given)), type, .line = line};
    return true;
}

static void offer_place(naming *state, const site_caller *caller, const symbols_frame *frame,
                        unsigned quality)
{
    if (quality <= state->quality)
        return;
    state->caller = caller;
    state->frame = frame;
    state->quality = quality;
}

static void take_type(naming *state, const data_type *type, uint64_t header_size)
{
    const data_type *known = state->received.type;
    if (type && type->size && (!known || (known->size == 1 && !state->is_from_container))) {
        state->received.type = type;
        state->received.header_size = header_size;
    }
}

/* The scope around the inlined call that `scope` is part of; NULL for the function's own. */
static const local_scope *calling_scope(const function_frame *function, const local_scope *scope)
{
    uint64_t inlined = scope->function.offset;
    while (scope->depth && scope->function.offset == inlined)
        scope = &function->scopes.items[scope->parent];
    return scope->function.offset == inlined ? NULL : scope;
}

/* Goes through a call's inlined functions. One that hands the block on as a void *, like the usual
 * xmalloc, is a wrapper: its caller's line says more. */
static void visit_frames(naming *state, const site_caller *caller, bool is_returned)
{
    module_data *module = caller->module;
    const symbols_location *location = symbols_find(module->names, caller->address - 1);
    const function_frame *function = locals_function_at(module, caller->address - 1);
    const local_scope *scope = function ? locals_scope_at(function, caller->address - 1) : NULL;
    for (uint32_t i = 0; i < location->frame_count && state->quality < IN_USERS_CODE; i++) {
        const symbols_frame *frame = &location->frames[i];
        const data_type *result = scope ? receiver_result_target(module, scope->function) : NULL;
        if (!frame->line || !frame->file || module_data_is_system_source(frame->file)) {
            offer_place(state, caller, frame, IN_LIBRARY);
            const char *name = result ? data_entry_declaration(scope->function).name : NULL;
            if (name && !strcmp(name, "allocate") && result->size) {
                take_type(state, result, 0);
                state->is_from_container = true;
            }
        } else {
            bool is_wrapper = result && !result->size && !result->name &&
                              (is_returned || i + 1 < location->frame_count);
            offer_place(state, caller, frame, is_wrapper ? IN_WRAPPER : IN_USERS_CODE);
        }
        scope = scope ? calling_scope(function, scope) : NULL;
    }
}

static const char *place_name(naming *state, variables_variable *variable)
{
    if (!state->caller)
        return "(unknown site)";
    module_data *module = state->caller->module;
    uint64_t address = state->caller->address;
    variable->module = module->name;
    if (state->frame && state->frame->line && state->frame->file) {
        variable->function = state->frame->function->name;
        variable->file = state->frame->file;
        variable->line = state->frame->line;
        return arena_format(&state->scratch, "%s:%u", text_base_name(variable->file),
                            variable->line);
    }
    code_range range = {0};
    if (binary_find(module->files.files, address - 1, &range) && range.name)
        variable->function = range.name;
    else
        range = (code_range){.name = module->name};
    return arena_format(&state->scratch, "%s+0x%" PRIx64, range.name, address - range.start);
}

static bool is_in_file(const char *path, const char *end)
{
    size_t length = strlen(path), end_length = strlen(end);
    return length >= end_length && !strcmp(path + length - end_length, end) &&
           (length == end_length || path[length - end_length - 1] == '/');
}

static bool apply_given_type(naming *state, site_type_list *types,
                             const variables_variable *variable)
{
    array_each(each, types) {
        if (!variable->file || each->line != variable->line ||
            !is_in_file(variable->file, each->file))
            continue;
        statics_read(state->caller->module);
        const data_type *type = type_reader_find(&state->caller->module->types, each->type);
        each->has_site = true;
        each->has_type |= type != NULL;
        state->received.type = type ?: state->received.type;
        return type;
    }
    return false;
}

static const char *label_of(const data_type *type, arena *memory)
{
    /* A longer type name would crowd the rest of a table's row. */
    enum { LONGEST_LABEL = 40 };
    if (!type->name)
        return type->kind == TYPE_POINTER ? "(pointers)" : "(elements)";
    int length = (int)strcspn(type->name, "<");
    return type->name[length] && strlen(type->name) > LONGEST_LABEL
               ? arena_format(memory, "%.*s<...>", length, type->name)
               : type->name;
}

static heap_site finish(naming *state, catalog *all, site_type_list *types, uint64_t size)
{
    variables_variable variable = {.scope = SCOPE_HEAP, .is_named = state->caller};
    const char *place = place_name(state, &variable);
    bool is_given = apply_given_type(state, types, &variable);
    const data_type *type = state->received.type;
    heap_site site = {.header_size = state->received.header_size};
    if (type) {
        type_reader *reader = &state->caller->module->types;
        data_type *many = type_reader_array(reader, type, 0),
                  *one = type_reader_array(reader, type, 1);
        many->is_fortran = one->is_fortran = state->received.is_fortran;
        variable.type = site.many = many;
        site.one = is_given ? many : one;
        site.has_one_element =
            type->kind == TYPE_RECORD &&
            ((state->allocator == TRACE_BY_NEW && !state->is_from_container) ||
             state->received.extends_header ||
             (data_type_is_open_ended(type) && !type->members[type->member_count - 1].size));
        site.is_guess = type->kind == TYPE_RECORD && !is_given && !state->is_from_container &&
                        !state->received.is_fortran && state->allocator != TRACE_BY_NEW_ARRAY;
        if (state->received.extends_header && !is_given && !data_type_is_open_ended(type) &&
            type->size == size)
            site.only_size = size;
    }
    const char *label = state->received.name ?: type ? label_of(type, &state->scratch) : NULL;
    variable.name = label ? arena_format(&state->scratch, "%s %s", place, label) : place;
    site.variable = catalog_variable(all, variable, 0);
    return site;
}

/* A function that returns a longer block as a pointer to its header is a wrapper too, if a caller
 * makes a whole object of it. Returns whether to ask the next caller. */
static bool look_for_object(naming *state, const site_caller *caller, uint64_t size)
{
    if (!caller->module)
        return false;
    receiver_question question = {state->allocator, size, .is_result = true};
    receiver_answer answer =
        receiver_find(caller->module, caller->address, question, &state->scratch);
    if (answer.type && data_type_extends(answer.type, state->received.type, size)) {
        state->received = answer;
        state->received.extends_header = true;
        state->quality = IN_WRAPPER;
        visit_frames(state, caller, answer.is_returned);
    }
    return answer.is_returned;
}

heap_site heap_sites_name(catalog *all, site_type_list *types, const site_caller *callers,
                          size_t depth, trace_allocator allocator, uint64_t size)
{
    naming state = {.allocator = allocator};
    receiver_question question = {allocator, size, .is_innermost = true, .is_result = true};
    const site_caller *caller = callers;
    for (; caller < callers + depth && state.quality < IN_USERS_CODE; caller++) {
        receiver_answer answer = {0};
        if (caller->module) {
            answer = receiver_find(caller->module, caller->address, question, &state.scratch);
            if (caller->module->is_runtime)
                offer_place(&state, caller, NULL, IN_RUNTIME);
            else
                visit_frames(&state, caller, answer.is_returned);
        }
        take_type(&state, answer.type, answer.header_size);
        if (state.caller == caller) {
            state.received.name = answer.name;
            state.received.is_fortran = answer.is_fortran;
            state.received.extends_header = answer.extends_header;
        }
        question = (receiver_question){allocator, size, .is_result = answer.is_returned};
    }
    for (bool is_returned = question.is_result && !state.is_from_container;
         is_returned && caller < callers + depth &&
         receiver_may_be_header(state.received.type, size);)
        is_returned = look_for_object(&state, caller++, size);
    heap_site site = finish(&state, all, types, size);
    site.callers_used = caller - callers;
    arena_free(&state.scratch);
    return site;
}

/* A size that is no multiple of a struct's means a header with something else after it, unless the
 * allocator asks for round sizes. */
const data_type *heap_sites_type(heap_site *site, trace_allocator allocator, uint64_t size)
{
    if (!site->many || (site->only_size && size != site->only_size))
        return NULL;
    const data_type *element = site->many->element;
    site->has_one_element |= element->kind == TYPE_RECORD &&
                             (size - site->header_size) % element->size &&
                             allocator != TRACE_BY_MEMALIGN &&
                             allocator != TRACE_BY_POSIX_MEMALIGN && allocator != TRACE_BY_MMAP;
    return site->has_one_element ? site->one : site->many;
}
