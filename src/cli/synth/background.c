#include "cli/synth/background.h"

#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/message.h"
#include "cli/common/progress.h"
#include "cli/synth/load_input.h"
#include "synth/background/command.h"
#include "synth/background/history.h"
#include "synth/background/measure.h"
#include "synth/model/cores.h"

enum {
    POLL_US = 20000,            /* The shortest slice, so a failure is seen within one. */
    MOST_TRACING_SECONDS = 600, /* A command that never ends would fill the disk with its trace. */
};

void background_flag_check(const char *command)
{
    if (command && !command[strspn(command, " \t\n")])
        usage_error("--background cannot be empty: give a shell command, in quotes");
}

static bool check_no_cores(const load_model *model, failure *why)
{
    return !cores_count(model) ||
           fail(why, "a background command is counted as a whole, and this load goes core by core: "
                     "leave out --background");
}

/* Fitting */

static bool watch(load_model *model, const char *command, failure *warning, failure *why)
{
    progress line = progress_start("watching the background command");
    bool is_measured = background_measure(
        model, command, (stage_progress){progress_update, &line, 0, 1}, warning, why);
    progress_clear(&line);
    return is_measured;
}

static bool start_tracing(const char *command, char *directory, arena *memory, failure *why)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return fail(why, "cannot tell where sect is installed (%m): mount /proc");
    const char *sect = arena_format(memory, "%s/sect", dirname(executable));
    if (access(sect, X_OK))
        return fail(why, "cannot run %s (%m): keep it beside sect-synth, or reinstall", sect);
    if (!mkdtemp(directory))
        return fail(why, "cannot make %s (%m): set TMPDIR", directory);
    const char *arguments[] = {sect,      "trace", "-q",    "-o", directory,
                               "/bin/sh", "-c",    command, NULL};
    bool has_started =
        background_start(&(supervisor_options){arguments, .scratch = directory}, why);
    if (!has_started)
        rmdir(directory);
    return has_started;
}

static bool await_tracing(failure *why)
{
    for (long looks = MOST_TRACING_SECONDS * (1000000 / POLL_US); looks; looks--) {
        if (background_has_ended() || !background_check(why))
            return background_check(why);
        usleep(POLL_US);
    }
    return fail(why,
                "the background command did not end in %d minutes of tracing: give a shorter one, "
                "or fit to a recording",
                MOST_TRACING_SECONDS / 60);
}

static bool trace_command(load_model *model, const char *command, failure *warning, failure *why)
{
    arena memory = {0};
    load_input traced = {0};
    char *directory =
        arena_format(&memory, "%s/sect-background-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    bool done = start_tracing(command, directory, &memory, why);
    if (done) {
        message_print("tracing the background command until it ends");
        done = await_tracing(why) &&
               load_input_read(&traced, directory, &LOAD_INPUT_DEFAULTS, &model->caches, why);
        done &= background_stop(done ? why : &(failure){""});
    }
    if (done)
        background_spread(model, &traced.run.steps, warning);
    series_free(&traced.run);
    arena_free(&memory);
    return done;
}

bool background_fit(load_model *model, const char *command, failure *why)
{
    if (!command) {
        if (background_is_in(model))
            message_print("warning: the model keeps the \"background\" that it has: give "
                          "--background to measure it again");
        return true;
    }
    failure warning;
    if (!check_no_cores(model, why) ||
        !(model_is_timed(model) ? watch : trace_command)(model, command, &warning, why))
        return false;
    if (*warning.text)
        message_print("warning: %s", warning.text);
    if (!history_fits_targets(model, &warning))
        message_print("warning: %s", warning.text);
    return true;
}

/* Playing */

void background_warn_if_missing(const load_model *model)
{
    if (background_is_in(model))
        message_print("warning: the model was fitted beside a background command, and alone it is "
                      "only the rest of the load: give that command to 'run --background'");
}

static pthread_t monitor;
static atomic_bool is_over;

/* A load may play for ever, so a failure cannot wait for its end. */
static void *exit_on_failure(void *unused)
{
    (void)unused;
    failure why, later;
    for (; background_check(&why); usleep(POLL_US))
        if (is_over)
            return NULL;
    background_stop(&later);
    _exit(message_failure(&why));
}

bool background_begin(const load_model *model, const char *command, bool is_held, failure *why)
{
    if (!command) {
        background_warn_if_missing(model);
        return true;
    }
    if (!check_no_cores(model, why))
        return false;
    if (!is_held && !background_is_in(model))
        message_print("warning: the command comes on top of the whole load: give --background to "
                      "fit too%s",
                      model_is_timed(model) ? ", or add --hold" : "");
    if (!background_start_shell(command, is_held, why))
        return false;
    int error = pthread_create(&monitor, NULL, exit_on_failure, NULL);
    if (error)
        background_stop(why);
    return !error || fail(why, "cannot start a thread (%s): check ulimit -u", strerror(error));
}

bool background_end(const load_model *model, const char *command, bool was_played, failure *why)
{
    if (!command)
        return true;
    /* The fit counted on all of the command's instructions, so let it finish. */
    if (was_played && !model_is_timed(model) && background_is_in(model))
        while (!background_has_ended())
            usleep(POLL_US);
    is_over = true;
    pthread_join(monitor, NULL);
    return background_stop(why);
}

load_usage background_others(void *unused)
{
    (void)unused;
    return background_usage_with_supervisor();
}
