/* Describes one recording to the page. */
#include "analysis/page/content.h"

#include <stdarg.h>
#include <string.h>

#include "analysis/diff/sampled_run.h"
#include "analysis/page/paths.h"
#include "output/table.h"

void content_warn(page_content *content, const char *format, ...)
{
    char line[sizeof(failure)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(content->head, "warnings"), table_json_string(line));
    array_push(&content->remarks->warnings, arena_string(&content->remarks->memory, line));
}

json_t *content_add_list(page_content *content, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(content->head, key, list);
    return list;
}

column *content_add_column(page_content *content, const char *group, const char *name,
                           column_packing packing)
{
    char whole[64];
    snprintf(whole, sizeof whole, "%s.%s", group, name);
    return columns_add(&content->columns, whole, packing);
}

static json_t *head_of(const recording *run, const char *directory)
{
    const recording_process *first = recording_first_process(run);
    return json_pack("{so so so ss sI s[]}", "path", page_path_json(directory), "command",
                     table_json_string(first->command), "event", table_json_string(run->event),
                     "source", recording_source(run), "duration",
                     (json_int_t)page_time(run->duration_ns) + 1, "warnings");
}

static void add_flag(json_t *flags, const char *flag, const char *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(flags, json_string(flag));
        json_array_append_new(flags, table_json_string(values[i]));
    }
}

/* The commands that the page prints need these to give its numbers. */
static void describe_flags(page_content *content, const page_request *request)
{
    const symbols_options *lookup = &request->lookup;
    json_t *flags = content_add_list(content, "flags");
    add_flag(flags, "--debug-dir", lookup->debug_directories, lookup->debug_directory_count);
    add_flag(flags, "--source-map", lookup->source_maps, lookup->source_map_count);
}

static void add_warnings(page_content *content)
{
    array_each(warning, &content->run->warnings)
        content_warn(content, "%s", *warning);
    json_t *hints = content_add_list(content, "hints");
    const recording_cost *first = content->costs[content->opening.cost];
    array_each(note, &content->by_section[first->streams[0]].notes)
        json_array_append_new(hints, table_json_string(*note));
    if (content->folds_inlines)
        json_array_append_new(hints,
                              json_string("a recorded binary has changed or gone, so in every run "
                                          "inlined code counts for the function around it"));
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(content->names->symbols, i)); i++) {
        if (note->is_warning)
            content_warn(content, "%s", note->text);
        else
            json_array_append_new(hints, table_json_string(note->text));
    }
}

static bool describe(page_content *content, const char *directory, const page_request *request,
                     FILE *out, failure *why)
{
    code_begin(content);
    content->opening = request->choose_opening ? request->choose_opening(content->names)
                                               : (page_opening){request->cost, NULL};
    bool described =
        selection_make(&content->everything, content->names, &PROFILE_EVERYTHING, why) &&
        costs_choose(content, why) && counters_describe(content, why);
    if (described) {
        samples_describe(content);
        costs_describe(content);
        describe_flags(content, request);
        tracks_describe(content);
        data_describe(content, directory);
        json_object_set_new(content->head, "hot", paths_of_recording(content->names));
        code_describe(content);
        functions_describe(content, &request->rules);
        sources_describe(content, request->without_source);
        add_warnings(content);
        columns_print(&content->columns, content->head, out);
    }
    code_free(content);
    for (stream_id stream = 0; stream < SAMPLE_STREAMS; stream++)
        profile_free(&content->by_section[stream]);
    selection_free(&content->everything);
    columns_free(&content->columns);
    json_decref(content->head);
    return described;
}

bool content_lacks_binary(const char *directory, const page_request *request)
{
    failure ignored; /* content_print() meets it again. */
    recording *run = recording_open(directory, &ignored);
    symbols_options lookup = request->lookup;
    lookup.detail = SYMBOLS_INLINES;
    code_names names;
    bool lacks = false;
    if (run && code_names_open(&names, run, directory, &lookup, &ignored)) {
        lacks = sampled_run_lacks_binary(&names);
        code_names_close(&names);
    }
    if (run)
        recording_close(run);
    return lacks;
}

bool content_print(const char *directory, const page_request *request, bool folds_inlines,
                   page_remarks *remarks, FILE *out, failure *why)
{
    recording *run = recording_open(directory, why);
    if (!run)
        return false;
    if (request->without_arguments)
        recording_drop_arguments(run);
    symbols_options lookup = request->lookup;
    lookup.detail = SYMBOLS_LINES;
    code_names names;
    bool printed = false;
    if (run->sections_only) {
        fail(why,
             "%s was recorded with --sections-only, so it has no times or stacks to explore: use "
             "'sect report', or record again without that flag",
             directory);
    } else if (code_names_open(&names, run, directory, &lookup, why)) {
        page_content content = {.run = run,
                                .names = &names,
                                .head = head_of(run, directory),
                                .remarks = remarks,
                                .folds_inlines = folds_inlines};
        printed = describe(&content, directory, request, out, why);
        code_names_close(&names);
    }
    recording_close(run);
    return printed;
}
