#include "cli/paths/front_end.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/run_directory.h"
#include "base/macros.h"
#include "cli/common/message.h"

const char *paths_grain_name(paths_grain grain)
{
    static const char *const names[] = {"block", "call", "context", "function", "token", "line"};
    return names[grain];
}

static bool has_piped_input(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode));
}

/* Whether standard input has data. A script often leaves a pipe there that it never meant as input,
 * which is empty or stays silent. */
static bool brings_input(void)
{
    enum { WAIT_MS = 1000 }; /* Long enough for a writer to start, short enough to sit through. */
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, WAIT_MS) > 0 &&
           ungetc(getchar(), stdin) != EOF;
}

static bool choose_path(paths_input *opened, failure *why)
{
    bool is_piped = has_piped_input();
    if (!is_piped || !brings_input())
        opened->newest = run_directory_find_newest(NULL, why);
    opened->path = opened->newest ?: "-";
    if (opened->newest)
        message_print("reading %s, the newest %s here%s", opened->path,
                      run_directory_kind(opened->path)->noun,
                      is_piped ? " (name - to wait for standard input)" : "");
    return opened->newest || is_piped;
}

static bool choose_front_end(paths_input *opened, failure *why)
{
    struct stat status;
    bool is_directory = strcmp(opened->path, "-") != 0 && stat(opened->path, &status) == 0 &&
                        S_ISDIR(status.st_mode);
    const run_kind *kind = is_directory ? run_directory_kind(opened->path) : NULL;
    opened->front = !is_directory            ? &text_front_end
                    : kind == &run_recording ? &recording_front_end
                    : kind == &run_trace     ? &trace_front_end
                                             : NULL;
    if (!opened->front)
        fail(why,
             "%s is not a trace or a recording: name the directory that 'sect trace' or "
             "'sect record' made, or a text file",
             opened->path);
    return opened->front;
}

static void check_options(paths_input *opened)
{
    const paths_input_options *options = opened->options;
    const front_end *front = opened->front;
    bool is_text = front == &text_front_end, is_recording = front == &recording_front_end;
    const struct {
        const char *name;
        bool is_given, applies;
    } filters[] = {
        {"phase", options->trace.phase, !is_text},
        {"thread", options->trace.thread, !is_text},
        {"process", options->trace.process, !is_text},
        {"rank", options->rank, is_recording},
        {"function", options->trace.function, !is_text},
        {"window", options->trace.window, !is_recording},
        {"from", options->from_ns, is_recording},
        {"to", options->to_ns != UINT64_MAX, is_recording},
    };
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (filters[i].is_given && !filters[i].applies)
            usage_error("--%s does not apply to %s: choose a part with %s", filters[i].name,
                        front->noun, is_recording ? "--from and --to" : "--window");
    if (!is_recording)
        input_refuse_rules(&options->trace.lookup, front->noun);
    if (options->cost != NOT_CHOSEN && !is_recording)
        usage_error("--cost does not apply to %s: leave it out", front->noun);
    const char *window = options->trace.window;
    if (is_text && window && !trace_input_parse_window(window, &REPLAY_EVERYTHING))
        usage_error("--window cannot be '%s': give FROM:TO in steps, such as 0:10M", window);
    opened->grain = options->grain == GRAIN_USUAL ? front->grains[0] : options->grain;
    if (opened->grain != front->grains[0] && opened->grain != front->grains[1])
        usage_error("--grain %s does not apply to %s: give %s or %s",
                    paths_grain_name(opened->grain), front->noun,
                    paths_grain_name(front->grains[0]), paths_grain_name(front->grains[1]));
    const cache_options *caches = &options->caches;
    if ((caches->i1 || caches->d1 || caches->ll || caches->policy) && front != &trace_front_end)
        usage_error("%s has no accesses to simulate caches with: use 'sect trace'", front->noun);
    trace_input_check(&options->trace);
    input_check_filter(&(profile_filter){
        .rank = options->rank, .from_ns = options->from_ns, .to_ns = options->to_ns});
}

bool paths_input_open(paths_input *opened, const char *operand, const paths_input_options *options,
                      failure *why)
{
    *opened = (paths_input){.options = options,
                            .path = operand,
                            .line = progress_start("reading"),
                            .run = sequence_start()};
    if ((!operand && !choose_path(opened, why)) || !choose_front_end(opened, why))
        return false;
    check_options(opened);
    opened->units = opened->front->units;
    bool done = opened->front->read(opened, why);
    progress_clear(&opened->line);
    if (done)
        sequence_finish(&opened->run);
    return done;
}

void paths_input_close(paths_input *opened)
{
    if (opened->front && opened->front->close)
        opened->front->close(opened);
    json_decref(opened->head);
    array_free(&opened->notes);
    sequence_free(&opened->run);
    free(opened->newest);
}

stage_progress paths_input_progress(paths_input *opened, const char *activity)
{
    opened->line.activity = activity;
    return (stage_progress){progress_update, &opened->line, 0, 1};
}
