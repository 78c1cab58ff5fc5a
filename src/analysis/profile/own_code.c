#include "analysis/profile/own_code.h"

#include <string.h>

#include "analysis/profile/code_pattern.h"
#include "analysis/profile/library_code.h"
#include "base/macros.h"
#include "base/text.h"

/* The bits of a verdict on a function in a file. */
enum { IS_ADDED = 1, IS_HIDDEN = 2, IS_GENERATED = 4, HAS_LIBRARY_NAME = 8 };

/* A symbol table gives some functions the bare name of their unit, which says nothing of where
 * their source is. A line is second best, since compilers misplace some among inlined code. */
const char *own_code_file(const symbols_frame *frame)
{
    const char *defined = frame->function->file;
    return defined && strchr(defined, '/') ? defined : frame->file;
}

bool own_code_is_library_file(own_code *judge, const char *file)
{
    uint32_t known = map_get(&judge->library_files, 0, (uintptr_t)file);
    return known != MAP_ABSENT
               ? known
               : map_intern(&judge->library_files, 0, (uintptr_t)file, library_holds_path(file));
}

void own_code_add_module(own_code *judge, const char *path, symbols_module *names)
{
    bool is_file = path && *path != '[';
    judged_module module = {.is_installed = path && (!is_file || library_holds_path(path)),
                            .is_program = is_file && !strstr(text_base_name(path), ".so"),
                            .names = names};
    judge->has_local_module |= is_file && !module.is_installed;
    judge->has_local_install |=
        module.is_program && strncmp(path, "/usr/local/", strlen("/usr/local/")) == 0;
    array_push(&judge->modules, module);
}

void own_code_update_modules(own_code *judge)
{
    const recording *run = judge->names->run;
    while (judge->modules.count < run->modules.count)
        own_code_add_module(judge, run->modules.items[judge->modules.count].path, NULL);
}

bool own_code_was_built(const own_code *judge)
{
    array_each(module, &judge->modules)
        if (judge->has_local_install && module->has_own_sources)
            return true;
    return judge->has_local_module;
}

bool own_code_may_hold(const own_code *judge, uint32_t module)
{
    const judged_module *judged = &judge->modules.items[module];
    return !judged->is_installed || (judged->is_program && !judge->has_local_module);
}

bool own_code_seeks_sources(const own_code *judge, uint32_t module)
{
    return !judge->modules.items[module].has_own_sources && own_code_may_hold(judge, module);
}

void own_code_add_location(own_code *judge, uint32_t module, const symbols_location *named)
{
    for (uint32_t i = 0; i < named->frame_count; i++) {
        const char *file = own_code_file(&named->frames[i]);
        judge->modules.items[module].has_own_sources |=
            file && !own_code_is_library_file(judge, file);
    }
}

void own_code_update(own_code *judge)
{
    const recording *run = judge->names->run;
    own_code_update_modules(judge);
    for (; judge->seen_locations < run->locations.count; judge->seen_locations++) {
        uint32_t module = run->locations.items[judge->seen_locations].module;
        if (own_code_seeks_sources(judge, module))
            own_code_add_location(judge, module,
                                  code_names_location(judge->names, judge->seen_locations));
    }
}

void own_code_free(own_code *judge)
{
    array_free(&judge->taken_files);
    array_free(&judge->taken_modules);
    array_free(&judge->modules);
    map_free(&judge->library_files);
    map_free(&judge->verdicts);
    map_free(&judge->taken);
    map_free(&judge->matched_patterns);
}

static bool matches_any(own_code *judge, pattern_list patterns, const symbols_function *function,
                        const char *file)
{
    bool found = false;
    for (size_t i = 0; i < patterns.count; i++) {
        if (code_pattern_matches(patterns.items[i], function, file)) {
            map_intern(&judge->matched_patterns, 0, (uintptr_t)patterns.items[i], 0);
            found = true;
        }
    }
    return found;
}

const char *own_code_idle_pattern(const own_code *judge)
{
    const pattern_list lists[] = {judge->rules.added, judge->rules.hidden};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (map_get(&judge->matched_patterns, 0, (uintptr_t)lists[list].items[i]) == MAP_ABSENT)
                return lists[list].items[i];
    return NULL;
}

static uint32_t verdict_on(own_code *judge, const symbols_function *function, const char *file)
{
    uint32_t verdict = map_get(&judge->verdicts, function->index, (uintptr_t)file);
    if (verdict != MAP_ABSENT)
        return verdict;
    verdict = (matches_any(judge, judge->rules.added, function, file) ? IS_ADDED : 0) |
              (matches_any(judge, judge->rules.hidden, function, file) ? IS_HIDDEN : 0) |
              (library_is_generated(function) ? IS_GENERATED : 0) |
              (!file && library_has_name(function) ? HAS_LIBRARY_NAME : 0);
    return map_intern(&judge->verdicts, function->index, (uintptr_t)file, verdict);
}

/* Where the user's code has debug information, what has none was linked in from a library. */
bool own_code_is_own(own_code *judge, uint32_t module, const symbols_frame *frame)
{
    const char *file = own_code_file(frame);
    uint32_t verdict = verdict_on(judge, frame->function, file);
    if (verdict & IS_ADDED)
        return true;
    if (verdict & (IS_GENERATED | HAS_LIBRARY_NAME) || !own_code_may_hold(judge, module))
        return false;
    if (file)
        return !own_code_is_library_file(judge, file);
    const judged_module *judged = &judge->modules.items[module];
    return !judged->has_own_sources &&
           !symbols_is_of_fetched_crate(judged->names ?: code_names_module(judge->names, module),
                                        frame->function);
}

static bool shows(own_code *judge, uint32_t module, const symbols_frame *frame)
{
    const char *file = own_code_file(frame), *taken = file ?: frame->function->module;
    if (verdict_on(judge, frame->function, file) & IS_HIDDEN)
        return false;
    if (!frame_rules_want_own(&judge->rules) || frame->function->is_stand_in)
        return true;
    if (!own_code_is_own(judge, module, frame))
        return false;
    size_t count = judge->taken.count;
    if (map_intern(&judge->taken, 0, (uintptr_t)taken, count) < count)
        return true;
    if (file)
        array_push(&judge->taken_files, taken);
    else
        array_push(&judge->taken_modules, taken);
    return true;
}

/* Compilers give an own function some lines of what was inlined into it. */
static symbols_frame without_foreign_line(own_code *judge, const symbols_frame *frame)
{
    const char *home = own_code_file(frame);
    bool is_foreign = frame_rules_want_own(&judge->rules) && frame->file && frame->file != home &&
                      own_code_is_library_file(judge, frame->file);
    return is_foreign ? (symbols_frame){frame->function, home, 0} : *frame;
}

const symbols_location *own_code_trim(own_code *judge, uint32_t module,
                                      const symbols_location *named, arena *memory,
                                      const symbols_function **called)
{
    symbols_location *shown =
        arena_allocate(memory, 1, sizeof *shown + named->frame_count * sizeof(symbols_frame));
    *shown = (symbols_location){.start = named->start, .size = named->size};
    *called = NULL;
    for (uint32_t i = 0; i < named->frame_count; i++) {
        if (shows(judge, module, &named->frames[i]))
            shown->frames[shown->frame_count++] = without_foreign_line(judge, &named->frames[i]);
        else if (!shown->frame_count)
            *called = named->frames[i].function;
    }
    return shown->frame_count ? shown : NULL;
}

const symbols_location *own_code_stand_in(const own_code *judge, symbols_module *module)
{
    return symbols_stand_in(module,
                            frame_rules_want_own(&judge->rules) ? "(no own code)" : "(hidden)");
}

typedef ARRAY(const char *) name_list;

/* A note is one line, so it lists only so many. */
static const char *list_names(arena *memory, const char *const *names, size_t count)
{
    enum { MOST = 4 };
    const char *list = names[0];
    for (size_t i = 1; i < MIN(count, MOST); i++)
        list = arena_format(memory, "%s, %s", list, names[i]);
    return count > MOST ? arena_format(memory, "%s and %zu more", list, count - MOST) : list;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Each ends in a slash, and none lies inside another. */
static const char *list_directories(const own_code *judge, arena *memory)
{
    name_list all = {0};
    array_each(file, &judge->taken_files) {
        size_t length = (size_t)(text_base_name(*file) - *file);
        array_push(&all, length ? arena_copy(memory, *file, length) : "./");
    }
    array_sort(&all, compare_names);
    size_t kept = 0;
    array_each(directory, &all)
        if (!kept || strncmp(*directory, all.items[kept - 1], strlen(all.items[kept - 1])) != 0)
            all.items[kept++] = *directory;
    const char *list = kept ? list_names(memory, all.items, kept) : NULL;
    array_free(&all);
    return list;
}

const char *own_code_describe(const own_code *judge, arena *memory)
{
    const char *directories = list_directories(judge, memory);
    const char *modules =
        judge->taken_modules.count
            ? list_names(memory, judge->taken_modules.items, judge->taken_modules.count)
            : NULL;
    if (!directories && !modules)
        return "no code was taken as your own: name some with --own-code";
    const char *sources = directories ? arena_format(memory, "the sources in %s", directories) : "";
    const char *functions =
        modules ? arena_format(
                      memory,
                      "%sthe functions of %s (for lines, build with -g, or Cargo's debug = true)",
                      directories ? ", and " : "", modules)
                : "";
    return arena_format(memory, "taken as your own code: %s%s; --own-code adds, --hide takes away",
                        sources, functions);
}
