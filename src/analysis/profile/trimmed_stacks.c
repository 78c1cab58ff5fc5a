#include "analysis/profile/trimmed_stacks.h"

#include "analysis/profile/library_code.h"

/* A call from shown code into hidden code. */
typedef struct {
    const symbols_function *function;
    uint32_t site; /* The caller's location if the call leaves its module, or RECORDING_NONE. */
} hidden_call;

typedef struct trimmed_stacks {
    code_names whole;
    own_code judge;
    recording run; /* A shallow copy, but for its frames. */

    /* For each location: */
    ARRAY(const symbols_location *) locations;
    ARRAY(const symbols_function *) location_calls; /* The outermost inside all that is shown. */
    /* For each frame: */
    ARRAY(recording_frame) frames;
    ARRAY(uint32_t) shown_frames; /* Itself, or its nearest caller that is shown. */
    ARRAY(hidden_call) calls;

    ARRAY(const char *) call_names; /* By a function's index, or NULL so far. */
    ARRAY(const char *) site_names; /* The same by location, and "" for none. */
    string_pool strings;
    arena memory;
} trimmed_stacks;

static bool wants_own(const trimmed_stacks *trimmed)
{
    return frame_rules_want_own(&trimmed->judge.rules);
}

/* A location that shows nothing is named by a stand-in, for the stacks that show nothing at all. */
static void add_location(trimmed_stacks *trimmed)
{
    code_names *whole = trimmed->judge.names;
    uint32_t index = trimmed->locations.count, module = whole->run->locations.items[index].module;
    const symbols_function *called;
    const symbols_location *shown = own_code_trim(
        &trimmed->judge, module, code_names_location(whole, index), &trimmed->memory, &called);
    array_push(&trimmed->location_calls, called);
    array_push(&trimmed->locations,
               shown ?: own_code_stand_in(&trimmed->judge, code_names_module(whole, module)));
}

/* For a frame that is not shown, under one that is or under others like itself. */
static hidden_call call_to(const trimmed_stacks *trimmed, recording_frame frame)
{
    const recording *run = trimmed->whole.run;
    if (trimmed->calls.items[frame.caller].function)
        return trimmed->calls.items[frame.caller];
    uint32_t site = run->frames.items[frame.caller].location;
    bool leaves = run->locations.items[site].module != run->locations.items[frame.location].module;
    return (hidden_call){trimmed->location_calls.items[frame.location],
                         leaves ? site : RECORDING_NONE};
}

/* A frame that is not shown becomes a copy of its nearest caller that is. */
static void add_frame(trimmed_stacks *trimmed)
{
    uint32_t index = trimmed->frames.count, shown = index;
    recording_frame frame = trimmed->whole.run->frames.items[index];
    hidden_call call = {.site = RECORDING_NONE};
    if (index >= NODE_FIRST) {
        uint32_t shown_caller = trimmed->shown_frames.items[frame.caller];
        if (trimmed->locations.items[frame.location]->frames->function->is_stand_in)
            shown = shown_caller;
        if (shown != index && shown >= NODE_FIRST) {
            call = call_to(trimmed, frame);
            frame = trimmed->frames.items[shown];
        } else {
            call.function = trimmed->location_calls.items[frame.location];
            frame.caller = shown_caller;
        }
    }
    array_push(&trimmed->frames, frame);
    array_push(&trimmed->shown_frames, shown);
    array_push(&trimmed->calls, call);
}

void trimmed_stacks_update(code_names *names)
{
    trimmed_stacks *trimmed = names->trimmed;
    if (!trimmed)
        return;
    const recording *run = trimmed->whole.run;
    own_code_update(&trimmed->judge);
    while (trimmed->locations.count < run->locations.count)
        add_location(trimmed);
    while (trimmed->frames.count < run->frames.count)
        add_frame(trimmed);

    trimmed->run = *run;
    trimmed->run.frames.items = trimmed->frames.items;
    *names = trimmed->whole;
    names->run = &trimmed->run;
    names->locations = trimmed->locations.items;
    names->trimmed = trimmed;
}

void trimmed_stacks_apply(code_names *names, const frame_rules *rules)
{
    if (!frame_rules_hide_any(rules))
        return;
    trimmed_stacks *trimmed = memory_allocate(1, sizeof *trimmed);
    trimmed->whole = *names;
    trimmed->judge = (own_code){.names = &trimmed->whole, .rules = *rules};
    names->trimmed = trimmed;
    trimmed_stacks_update(names);
}

void trimmed_stacks_undo(code_names *names)
{
    trimmed_stacks *trimmed = names->trimmed;
    if (!trimmed)
        return;
    *names = trimmed->whole;
    own_code_free(&trimmed->judge);
    array_free(&trimmed->locations);
    array_free(&trimmed->location_calls);
    array_free(&trimmed->frames);
    array_free(&trimmed->shown_frames);
    array_free(&trimmed->calls);
    array_free(&trimmed->call_names);
    array_free(&trimmed->site_names);
    string_pool_free(&trimmed->strings);
    arena_free(&trimmed->memory);
    free(trimmed);
}

code_names *trimmed_stacks_whole(code_names *names)
{
    return names->trimmed ? &names->trimmed->whole : names;
}

static const char *name_at_site(trimmed_stacks *trimmed, uint32_t site)
{
    const char **name = array_slot(&trimmed->site_names, site);
    if (!*name)
        *name = string_pool_intern(&trimmed->strings,
                                   library_imported_call(&trimmed->memory, &trimmed->whole, site)
                                       ?: "");
    return *name;
}

const char *trimmed_stacks_call(const code_names *names, uint32_t stack)
{
    trimmed_stacks *trimmed = names->trimmed;
    const symbols_function *called = trimmed ? trimmed->calls.items[stack].function : NULL;
    if (!called)
        return NULL;
    uint32_t site = trimmed->calls.items[stack].site;
    if (site != RECORDING_NONE && *name_at_site(trimmed, site))
        return name_at_site(trimmed, site);
    const char **name = array_slot(&trimmed->call_names, called->index);
    if (!*name)
        *name = string_pool_intern(&trimmed->strings, library_call_name(&trimmed->memory, called));
    return *name;
}

const char *trimmed_stacks_describe(const code_names *names, arena *memory)
{
    const trimmed_stacks *trimmed = names->trimmed;
    return trimmed && wants_own(trimmed) && trimmed->locations.count
               ? own_code_describe(&trimmed->judge, memory)
               : NULL;
}

const char *trimmed_stacks_idle_pattern(const code_names *names)
{
    return names->trimmed ? own_code_idle_pattern(&names->trimmed->judge) : NULL;
}
