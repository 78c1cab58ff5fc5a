#include "synth/background/command.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/command.h"

#define NEIGHBOUR "$PROGRAMS/synth/neighbour "
/* Three that would get away: in a session of its own, an orphan, and one that is deaf. */
#define SLIPPERY                                                                                   \
    "exec >> ids; setsid " NEIGHBOUR "0 0 100 & (" NEIGHBOUR "0 0 100 &); "                        \
    "trap '' TERM INT HUP; " NEIGHBOUR "0 0 100"

TestSuite(background, .init = enter_scratch, .timeout = 100);

static failure why;

static void start(const char *command)
{
    cr_assert(background_start_shell(command, true, &why), "%s", why.text);
}

static void await_ids(int count)
{
    run_ok("touch ids; until [ $(wc -l < ids) = %d ]; do sleep 0.02; done", count);
}

static void await_fresh_usage(void)
{
    for (int fresh = 0; fresh < 20 && !background_has_ended(); fresh++)
        for (double seen = background_seconds();
             background_seconds() == seen && !background_has_ended();)
            usleep(2000);
}

static void await_end(void)
{
    while (!background_has_ended())
        usleep(2000);
}

static const char *survivors(void)
{
    return run_ok("for id in $(cat ids); do [ ! -e /proc/$id ] || echo $id; done").out;
}

Test(background, stopping_leaves_no_descendant)
{
    start(SLIPPERY);
    await_ids(3);
    cr_assert_str_not_empty(survivors());
    cr_assert(background_stop(&why), "%s", why.text);
    cr_assert_str_empty(survivors());
}

static void end_owner_by(int number)
{
    pid_t owner = fork();
    if (owner == 0) {
        signal(number, SIG_DFL);
        setpgid(0, 0);
        if (background_start_shell(SLIPPERY, false, &why))
            pause();
        _exit(EXIT_FAILURE);
    }
    await_ids(3);
    kill(-owner, number);
    int status;
    waitpid(owner, &status, 0);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
}

Test(background, all_are_gone_before_a_signal_ends_us)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < 3; i++) {
        end_owner_by(numbers[i]);
        cr_assert_str_empty(survivors());
        unlink("ids");
    }
}

Test(background, all_go_soon_after_we_are_killed)
{
    end_owner_by(SIGKILL);
    while (*survivors())
        usleep(100000);
}

Test(background, it_may_clean_up_and_cannot_signal_our_group)
{
    start("trap 'echo tidy > left; trap - TERM; kill 0' TERM; " NEIGHBOUR "0 0 100 > ids & wait");
    await_ids(1);
    cr_assert(background_stop(&why), "%s", why.text);
    cr_assert_str_eq(run_ok("cat left").out, "tidy\n");
}

Test(background, a_failure_is_told)
{
    start("exit 3");
    await_end();
    cr_assert_not(background_stop(&why));
    assert_contains(why.text, "status 3");
    start("kill -KILL $$");
    await_end();
    cr_assert_not(background_stop(&why));
    assert_contains(why.text, "Killed");
}

Test(background, usage_counts_the_living_the_dead_and_orphans)
{
    start("exec >> ids; for i in 1 2 3 4 5 6 7 8 9 10; do " NEIGHBOUR "0 0.005 0; done; "
          "(" NEIGHBOUR "0 0.1 0 &); (" NEIGHBOUR "16 0.1 100 &); " NEIGHBOUR "16 0.1 100");
    await_ids(13);
    await_fresh_usage();
    load_usage used = background_usage();
    cr_assert(used.cpu > 0.32 && used.cpu < 0.45, "%g seconds", used.cpu);
    cr_assert(used.memory > 31 << 20 && used.memory < 40 << 20, "%g bytes", used.memory);

    struct rusage before, after;
    getrusage(RUSAGE_CHILDREN, &before);
    used = background_usage_with_supervisor();
    cr_assert(background_stop(&why));
    getrusage(RUSAGE_CHILDREN, &after);
    double faults = (double)(after.ru_minflt - before.ru_minflt);
    cr_assert_float_eq(used.faults, faults, 200, "%g faults, and truly %g", used.faults, faults);
}

Test(background, usage_keeps_children_that_nobody_waits_for)
{
    require_program("perl");
    start("perl -e '$SIG{CHLD} = \"IGNORE\"; "
          "for (1, 2) { fork or exec @ARGV; wait }' " NEIGHBOUR "0 0.1 0.5 > ids");
    await_end();
    cr_assert_gt(background_usage().cpu, 0.19);
    cr_assert(background_stop(&why), "%s", why.text);
}
