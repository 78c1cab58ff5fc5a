/* sect view: writes the explorer for some recordings or a trace, and opens it. */
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#include "analysis/page/page.h"
#include "analysis/page/paths.h"
#include "analysis/page/trace_content.h"
#include "analysis/run_directory.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/common/either_input.h"
#include "cli/common/leading_waits.h"
#include "cli/common/message.h"
#include "output/table.h"

/* The explorer has this many colours to tell recordings apart. */
enum { MAX_RECORDINGS = 8 };

typedef struct {
    const char *output;
    unsigned cost;
    bool no_source, with_arguments, no_open;
    either_options either;
    lookup_options lookup;
} view_options;

#define AT(field) offsetof(view_options, field)

static const flag flags[] = {
    {"output", 'o', FLAG_FILE, AT(output), "FILE",
     "write the page here, or - for stdout, and do not open it"},
    {"no-source", 0, FLAG_SWITCH, AT(no_source), NULL,
     "embed no source text or arguments, for a page that gets shared"},
    {"with-arguments", 0, FLAG_SWITCH, AT(with_arguments), NULL,
     "keep the program's arguments in a --no-source page"},
    {"no-open", 0, FLAG_SWITCH, AT(no_open), NULL, "do not start a browser"},
    {"cost", 0, FLAG_CHOICE, AT(cost), COST_NAMES,
     "the cost to open on (default: cpu, or waits where those lead)"},
    CACHE_FLAGS(AT(either.caches)),
    TRACE_TYPE_FLAG(AT(either.trace)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING...|TRACE]",
    .max_operands = MAX_RECORDINGS,
    .description =
        "Writes the explorer: one HTML file with the timeline, flame graph and source of\n"
        "each recording, or the cache misses of one trace. It needs no server and no\n"
        "network. Without -o it goes beside the last input, and opens in the browser if\n"
        "there is one. With no input named, it takes the newest in the current directory.\n",
    .examples = "sect view\n"
                "sect view app.sect -o app.html --no-source\n"
                "sect view old.sect new.sect\n"
                "sect view app.trace --d1 32K,8,64\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

/* "run.sect/" gives "run". */
static const char *stem_of(arena *memory, const char *directory)
{
    const char *last = text_base_name(directory);
    bool is_indirect = !*last || strcmp(last, ".") == 0 || strcmp(last, "..") == 0;
    char *resolved = is_indirect ? realpath(directory, NULL) : NULL;
    char *stem = arena_format(memory, "%s", resolved ?: directory);
    free(resolved);
    char *dot = strrchr(stem, '.');
    if (dot && dot > text_base_name(stem) && strcmp(dot, ".sect") == 0)
        *dot = '\0';
    return stem;
}

static const char *default_output(arena *memory, const page_request *request)
{
    const char *last = stem_of(memory, request->directories[request->directory_count - 1]);
    if (request->directory_count == 1)
        return arena_format(memory, "%s.html", last);
    const char *first = text_base_name(stem_of(memory, request->directories[0]));
    return arena_format(memory, "%s-vs-%s.html", last, first);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The browser outlives us, and keeps neither our terminal nor our pipes. */
static bool start_browser(const char *program, const char *page)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    pid_t child;
    char *arguments[] = {(char *)program, (char *)page, NULL};
    int error = posix_spawnp(&child, program, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error == 0;
}

/* BROWSER lists programs, with colons between. */
static void open_page(arena *memory, const char *path)
{
    if (!isatty(STDERR_FILENO) || !(variable("DISPLAY") || variable("WAYLAND_DISPLAY")))
        return;
    char *page = realpath(path, NULL);
    char *programs = arena_format(memory, "%s:xdg-open", variable("BROWSER") ?: "");
    bool started = false;
    for (const char *program; page && !started && (program = strsep(&programs, ":"));)
        started = *program && start_browser(program, page);
    if (!started)
        message_print("found no browser to open it with: set BROWSER, or install xdg-utils");
    free(page);
}

typedef struct {
    const char *directory;
    const either_options *options;
    bool without_source, without_arguments;
} trace_request;

static json_t *describe_trace(void *context, failure *why)
{
    const trace_request *request = context;
    const cache_setup *caches = &request->options->simulation.caches;
    trace_input opened;
    json_t *head = json_pack("{so}", "caches", cache_flags_json(caches));
    if (trace_input_open(&opened, request->directory, &request->options->trace, NAME_FIELDS, why) &&
        trace_content_describe(head, &opened.source, caches, why)) {
        json_object_set_new(head, "hot",
                            paths_of_trace(&opened.source, caches, !request->without_source));
        trace_input_print_warnings(&opened);
        json_object_update_new(head, trace_input_json(&opened));
        if (request->without_arguments)
            json_object_set_new(
                head, "command",
                table_json_string(trace_process_at(opened.source.whole, 0)->program));
        json_object_set_new(head, "trace", page_path_json(request->directory));
        json_object_set_new(head, "lostNames", json_boolean(trace_input_lost_names(&opened)));
    } else {
        json_decref(head);
        head = NULL;
    }
    trace_input_close(&opened);
    return head;
}

static page_opening open_as_the_report_does(code_names *names)
{
    leading_waits waits = {0};
    page_opening opening = {COST_CPU, NULL};
    if (leading_waits_choose(&waits, names))
        opening = (page_opening){waits.filter.cost, waits.busiest};
    leading_waits_free(&waits);
    return opening;
}

static int write_page(const view_options *options, const page_request *request, bool is_trace)
{
    failure why;
    page_remarks remarks = {0};
    const char *path = options->output ?: default_output(&remarks.memory, request);
    trace_request traced = {request->directories[0], &options->either, options->no_source,
                            request->without_arguments};
    bool saved = is_trace ? page_save_described(path, "trace", describe_trace, &traced, &why)
                          : page_save(path, request, &remarks, &why);
    if (saved) {
        message_warnings(&remarks.warnings);
        size_t files = remarks.source_files;
        if (!options->output && files)
            message_print("wrote %s, with the text of %zu source file%s", path, files,
                          files == 1 ? "" : "s");
        else if (!options->output)
            message_print("wrote %s", path);
        if (!options->output && !options->no_open)
            open_page(&remarks.memory, path);
    }
    page_remarks_free(&remarks);
    return message_status(saved, &why);
}

int view_command(int argc, char **argv)
{
    view_options options = {.cost = NOT_CHOSEN, .either = EITHER_DEFAULTS};
    char **operands = flags_parse(&syntax, argc, argv, &options);
    bool is_trace = either_is_trace(*operands, &options.either);
    for (char **each = operands; *each && operands[1]; each++)
        if (run_directory_kind(*each) == &run_trace)
            usage_error(
                "%s is a trace, and needs a page of its own: compare traces with 'sect diff'",
                *each);
    if (is_trace && options.cost != NOT_CHOSEN)
        usage_error("--cost is for recordings: the page of a trace has all of its costs");
    if (is_trace)
        input_refuse_rules(&options.lookup, "a trace");
    either_check(&options.either, is_trace, &PROFILE_EVERYTHING, &options.lookup);

    failure why;
    const run_kind *kind = is_trace ? &run_trace : &run_recording;
    char *newest[] = {*operands ? NULL : input_take_newest(kind, &why), NULL};
    if (!*operands && !*newest)
        return message_failure(&why);
    page_request request = {
        .directories = (const char *const *)(*newest ? newest : operands),
        .lookup = input_symbols_options(&options.lookup, SYMBOLS_LINES),
        .cost = options.cost == NOT_CHOSEN ? COST_CPU : options.cost,
        .choose_opening = options.cost == NOT_CHOSEN ? open_as_the_report_does : NULL,
        .without_source = options.no_source,
        .without_arguments = options.no_source && !options.with_arguments,
        .rules = input_frame_rules(&options.lookup),
    };
    while (request.directories[request.directory_count])
        request.directory_count++;
    int status = write_page(&options, &request, is_trace);
    free(*newest);
    return status;
}
