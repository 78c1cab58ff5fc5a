/* sect observe: does under the bare preload what 'sect record' does while a program runs. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/flags.h"
#include "cli/common/message.h"
#include "cli/record/upkeep.h"
#include "cli/summary/summary.h"
#include "observer/observer.h"

/* Nothing waits for us to end, so there is no hurry to notice that the program has. */
#define CHECK_PERIOD_NS (100 * NS_PER_MS)

/* Whether any other process runs is asked only once in this many, since that reads every header. */
enum { CHECKS_PER_LISTING = 5 };

typedef struct {
    bool waits, sweeps, quiet;
} observe_options;

static const flag flags[] = {
    {"waits", 0, FLAG_SWITCH, offsetof(observe_options, waits), NULL, "record waits"},
    {"sweep", 0, FLAG_SWITCH, offsetof(observe_options, sweeps), NULL,
     "remove the files that SECT_KEEP no longer keeps"},
    {"quiet", 'q', FLAG_SWITCH, offsetof(observe_options, quiet), NULL, "print no summary"},
};

static const command_syntax syntax = {
    .operands = "RUN",
    .max_operands = 1,
    .description = "Records the waits of a run, and reports when its duration is over. libsect.so\n"
                   "starts it with the value of SECT_RUN.\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .examples = "SECT_WAITS=1 LD_PRELOAD=libsect.so ./app\n",
};

/* Holds nothing of the program's: no pipe, terminal or working directory, but for stderr if there
 * is a summary to print. */
static void detach(bool keeps_stderr)
{
    setsid();
    closefrom(STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO - keeps_stderr; standard++)
        dup2(null, standard);
    (void)!chdir("/");
    sigset_t held;
    sigfillset(&held);
    sigdelset(&held, SIGTERM);
    sigprocmask(SIG_SETMASK, &held, NULL);
}

/* Returns false if a process still runs when the duration is over. A daemon outlives the first. */
static bool await(const run_identity *run, bool sweeps)
{
    uint64_t until_ns = upkeep_deadline_ns(run), checks_alone = 0, sweep_ns = 0;
    for (uint64_t now_ns; (now_ns = clock_now_ns(CLOCK_MONOTONIC)) < until_ns;) {
        if (checks_alone || (kill(run->reporter, 0) && errno == ESRCH)) {
            dup2(STDOUT_FILENO, STDERR_FILENO); /* That is /dev/null. */
            if (++checks_alone % CHECKS_PER_LISTING == 0 && !upkeep_has_running(run->directory))
                return true;
        }
        if (sweeps && now_ns >= sweep_ns)
            sweep_ns = upkeep_sweep(run);
        usleep((useconds_t)(MIN(CHECK_PERIOD_NS, until_ns - now_ns) / NS_PER_US));
    }
    return !upkeep_has_running(run->directory);
}

int observe_command(int argc, char **argv)
{
    observe_options options = {0};
    const char *value = *flags_parse(&syntax, argc, argv, &options);
    static run_identity run;
    if (!value || !run_parse_value(value, &run) || run.reporter <= 0)
        return message_error(EXIT_USAGE, "only libsect.so starts this: set SECT_WAITS=1");
    detach(run.stop_wall_ns && !options.quiet);
    observer *watcher = observer_start(&(observer_plan){&run, .has_waits = options.waits});
    bool has_ended = await(&run, options.sweeps);
    observer_stop(watcher);
    if (has_ended)
        return EXIT_SUCCESS;
    upkeep_mark_stopped(&run);
    failure why;
    return message_status(summary_write_stopped(run.directory, options.quiet, &why), &why);
}
