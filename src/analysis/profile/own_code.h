/* Judges which of a run's frames the user wants to see: those of their own code, less those
 * that a pattern hides. docs/internals/own-code.md gives the rules. */
#pragma once

#include "analysis/profile/code_names.h"

/* A first view is of own code when libraries hold more than the first share of the samples, and at
 * least the second share have an own frame. Below that, the user's code is not what the run was
 * about: it only started other programs, or the stacks do not reach it. */
#define OWN_CODE_LEADS_ABOVE 0.5
#define OWN_CODE_LEAST_SHARE 0.25

/* Each item is as code_pattern.h says, and must outlive whatever takes the list. */
typedef struct {
    const char **items;
    size_t count;
} pattern_list;

typedef struct {
    bool own;            /* Show own code alone. */
    pattern_list added;  /* This is own code too. Any of them implies `own`. */
    pattern_list hidden; /* This is not shown, whoever's it is. */
} frame_rules;

static inline bool frame_rules_want_own(const frame_rules *rules)
{
    return rules->own || rules->added.count;
}

static inline bool frame_rules_hide_any(const frame_rules *rules)
{
    return frame_rules_want_own(rules) || rules->hidden.count;
}

typedef struct {
    bool is_installed; /* It lies in a directory of libraries. */
    bool is_program, has_own_sources;
    symbols_module *names; /* Or NULL, where the recording's names have it. */
} judged_module;

/* Start from one with the first two set, and update it. For what is no recording, set only the
 * rules, and add every module and then the locations. */
typedef struct {
    code_names *names;
    frame_rules rules;

    /* Some module is not installed. If none is, an installed program stands for own code. */
    bool has_local_module;
    /* A program lies under /usr/local, where containers have both the user's and others'. */
    bool has_local_install;
    /* What own_code_trim() has taken as own so far: source files, and modules without any. */
    ARRAY(const char *) taken_files, taken_modules;

    ARRAY(judged_module) modules;
    size_t seen_locations;
    map library_files, verdicts, taken, matched_patterns;
} own_code;

/* `path` is NULL for code outside any file. Modules are numbered in this order. */
void own_code_add_module(own_code *judge, const char *path, symbols_module *names);

/* Whether more locations of this module could change a verdict. */
bool own_code_seeks_sources(const own_code *judge, uint32_t module);
void own_code_add_location(own_code *judge, uint32_t module, const symbols_location *named);

/* Takes in the modules that the recording has gained. It names nothing. */
void own_code_update_modules(own_code *judge);

/* The same, and its locations too. It names those in modules that may be the user's. */
void own_code_update(own_code *judge);
void own_code_free(own_code *judge);

/* Whether the recording is of something that the user built, as far as the names so far tell. */
bool own_code_was_built(const own_code *judge);

/* False if all of a module is library code, whatever its debug information says. */
bool own_code_may_hold(const own_code *judge, uint32_t module);

/* Whether a frame in that module is the user's own. Hidden ones may be. */
bool own_code_is_own(own_code *judge, uint32_t module, const symbols_frame *frame);

/* The frames that the rules show, in `memory`; or NULL if there are none. `called` is set to the
 * outermost function inside all of those, or to NULL. */
const symbols_location *own_code_trim(own_code *judge, uint32_t module,
                                      const symbols_location *named, arena *memory,
                                      const symbols_function **called);

/* What names a stack that shows nothing at all, and ends in this module. */
const symbols_location *own_code_stand_in(const own_code *judge, symbols_module *module);

/* The source file by which a frame is judged, or NULL. */
const char *own_code_file(const symbols_frame *frame);

/* Whether a line of this file belongs to a library. */
bool own_code_is_library_file(own_code *judge, const char *file);

/* The first pattern of the rules that matched no frame that was judged, or NULL. */
const char *own_code_idle_pattern(const own_code *judge);

/* A note that says what was taken as own code, and how to adjust that. */
const char *own_code_describe(const own_code *judge, arena *memory);
