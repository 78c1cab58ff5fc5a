/* sect observe: records the waits of a run under the bare preload, whose agent starts it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/common/flags.h"
#include "cli/common/message.h"
#include "observer/observer.h"

/* Nothing waits for us to end, so there is no hurry to notice that the program has. */
enum { CHECK_PERIOD_US = 100 * 1000 };

static const command_syntax syntax = {
    .operands = "RUN",
    .max_operands = 1,
    .description = "Records the waits of a run until its first process ends. libsect.so starts it\n"
                   "when SECT_WAITS is 1, with the value of SECT_RUN.\n",
    .examples = "SECT_WAITS=1 LD_PRELOAD=libsect.so ./app\n",
};

/* Holds nothing of the program's: no pipe, terminal or working directory. */
static void detach(void)
{
    setsid();
    closefrom(STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(null, standard);
    (void)!chdir("/");
    sigset_t held;
    sigfillset(&held);
    sigdelset(&held, SIGTERM);
    sigprocmask(SIG_SETMASK, &held, NULL);
}

int observe_command(int argc, char **argv)
{
    const char *value = *flags_parse(&syntax, argc, argv, NULL);
    static run_identity run;
    static const _Atomic bool is_claimed = true;
    if (!value || !run_parse_value(value, &run) || run.reporter <= 0)
        return message_error(EXIT_USAGE, "only libsect.so starts this: set SECT_WAITS=1");
    detach();
    observer *watcher = observer_start(&run, &is_claimed);
    while (watcher && (kill(run.reporter, 0) == 0 || errno != ESRCH))
        usleep(CHECK_PERIOD_US);
    observer_stop(watcher);
    return EXIT_SUCCESS;
}
