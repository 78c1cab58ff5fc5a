/* Tells the page what it needs to trim and to label stacks: whose each function is, and its shorter
 * names. */
#include <inttypes.h>
#include <string.h>

#include "analysis/diff/sampled_run.h"
#include "analysis/page/content.h"
#include "analysis/profile/library_code.h"
#include "base/short_name.h"
#include "output/table.h"

typedef struct {
    bool is_own;
    const char *file; /* By which it was judged, or NULL. */
    const char *call; /* The name by which own code calls it; "" if there is no one name. */
    uint32_t module;
} verdict;

/* The page judges whole functions, so the first frame of each speaks for it. */
static verdict *judge_functions(const page_content *content, own_code *judge)
{
    verdict *verdicts = memory_allocate(content->functions.count, sizeof *verdicts);
    for (uint32_t i = content->run->locations.count; i-- > 0;) {
        const symbols_location *named = content->names->locations[i];
        for (uint32_t depth = 0; named && depth < named->frame_count; depth++) {
            const symbols_frame *frame = &named->frames[depth];
            uint32_t number = map_get(&content->function_numbers, 0, frame->function->index);
            if (number != MAP_ABSENT)
                verdicts[number] = (verdict){
                    own_code_is_own(judge, content->run->locations.items[i].module, frame),
                    .file = own_code_file(frame),
                    .module = content->run->locations.items[i].module};
        }
    }
    return verdicts;
}

static uint32_t number_at(const page_content *content, uint32_t location, bool is_innermost)
{
    const symbols_location *named = content->names->locations[location];
    if (!named)
        return MAP_ABSENT;
    const symbols_function *function =
        is_innermost ? named->frames->function : code_names_outermost(named);
    return map_get(&content->function_numbers, 0, function->index);
}

static void name_calls(const page_content *content, verdict *verdicts, arena *memory)
{
    const recording *run = content->run;
    map seen = {0};
    for (size_t i = NODE_FIRST; i < run->frames.count; i++) {
        recording_frame frame = run->frames.items[i];
        uint32_t site = run->frames.items[frame.caller].location;
        if (frame.caller < NODE_FIRST ||
            run->locations.items[site].module == run->locations.items[frame.location].module)
            continue;
        uint32_t caller = number_at(content, site, true);
        uint32_t callee = number_at(content, frame.location, false), pairs = seen.count;
        if (caller == MAP_ABSENT || callee == MAP_ABSENT || !verdicts[caller].is_own ||
            map_intern(&seen, site, callee, pairs) < pairs)
            continue;
        const char *name = library_imported_call(memory, content->names, site) ?: "";
        const char **known = &verdicts[callee].call;
        *known = !*known || strcmp(*known, name) == 0 ? name : "";
    }
    map_free(&seen);
}

/* By the rule of the text report. */
static bool own_code_leads(const page_content *content, const verdict *verdicts)
{
    const call_tree *lines = &content->lines;
    bool *is_reached = memory_allocate(lines->nodes.count, sizeof *is_reached);
    double in_libraries = 0, reached = 0, all = lines->nodes.items[0].total.cost;
    for (size_t i = 1; i < lines->nodes.count; i++) {
        const call_node *node = &lines->nodes.items[i];
        bool is_own =
            verdicts[content->calls.nodes.items[content->call_of_line.items[i]].key].is_own;
        is_reached[i] = is_own || is_reached[node->parent];
        in_libraries += is_own ? 0 : node->self.cost;
        reached += is_reached[i] ? node->self.cost : 0;
    }
    free(is_reached);
    return in_libraries > OWN_CODE_LEADS_ABOVE * all && reached >= OWN_CODE_LEAST_SHARE * all;
}

/* Left out where it is the same as the longer one. */
static void put_name(json_t *details, const char *key, const char *name, const char *longer)
{
    if (strcmp(name, longer) != 0)
        json_object_set_new(details, key, table_json_string(name));
}

static json_t *details_of(page_content *content, const symbols_function *function, verdict judged,
                          string_pool *files)
{
    static const char *const roles[] = {[START_RUNTIME] = "runtime", [START_ENTRY] = "entry"};
    arena memory = {0};
    const char *role = *function->module ? roles[library_start_role(function)] : NULL;
    json_t *details =
        json_pack("{so* ss*}", "own", judged.is_own ? json_true() : NULL, "role", role);
    const char *folded = short_name_folded(&memory, function->name);
    put_name(details, "short", folded, function->name);
    put_name(details, "bare", short_name_bare(&memory, function->name), folded);
    if (judged.call && *judged.call)
        put_name(details, "call", judged.call, "");
    if (judged.file)
        json_object_set_new(details, "home", json_integer(string_pool_number(files, judged.file)));
    uint64_t build =
        *function->module ? sampled_run_build(content->run, function, judged.module) : 0;
    if (build)
        json_object_set_new(details, "build", json_sprintf("%" PRIx64, build));
    if (*function->module && sampled_run_lacks_module(content->names, judged.module))
        json_object_set_new(details, "lost", json_true());
    arena_free(&memory);
    return details;
}

void functions_describe(page_content *content, const frame_rules *rules)
{
    own_code judge = {.names = content->names, .rules = *rules};
    own_code_update(&judge);
    verdict *verdicts = judge_functions(content, &judge);
    string_pool files = {0};
    name_calls(content, verdicts, &files.memory);
    json_t *list = content_add_list(content, "functionDetails");
    for (size_t i = 0; i < content->functions.count; i++)
        json_array_append_new(
            list, details_of(content, content->functions.items[i], verdicts[i], &files));
    json_object_set_new(content->head, "homes",
                        table_json_strings(files.strings.items, files.strings.count));

    bool own = frame_rules_want_own(rules) ||
               (own_code_was_built(&judge) && own_code_leads(content, verdicts));
    json_object_set_new(content->head, "rules",
                        json_pack("{sb so so}", "own", own, "added",
                                  table_json_strings(rules->added.items, rules->added.count),
                                  "hidden",
                                  table_json_strings(rules->hidden.items, rules->hidden.count)));
    string_pool_free(&files);
    free(verdicts);
    own_code_free(&judge);
}
