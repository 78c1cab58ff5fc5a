/* Changes its surroundings halfway through its work, then starts a thread and a child. */
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "hazard.h"

static void enter_user_namespace(void)
{
    CHECK(unshare(CLONE_NEWUSER) == 0);
}

static void change_directory(void)
{
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
}

static void change_root(void)
{
    change_directory();
    enter_user_namespace();
    CHECK(chroot(".") == 0);
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

/* The C library passes this to every thread by a signal, and a real change of user also makes the
 * process undumpable, which closes parts of /proc/self to it. */
static void set_user(void)
{
    start_thread(idle, NULL);
    CHECK(setuid(getuid()) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0);
}

static void forbid_files(void)
{
    struct rlimit none = {0, 0};
    CHECK(setrlimit(RLIMIT_FSIZE, &none) == 0 && setrlimit(RLIMIT_NOFILE, &none) == 0);
}

static void clear_environment(void)
{
    for (char **entry = environ; *entry; entry++)
        memset(*entry, 'x', strlen(*entry)); /* As setproctitle does. */
    CHECK(clearenv() == 0);
}

static const variant variants[] = {
    {"unshare", enter_user_namespace}, {"chdir", change_directory},
    {"chroot", change_root},           {"setuid", set_user},
    {"setrlimit", forbid_files},       {"clearenv", clear_environment}};

static void *work_confined(void *unused)
{
    work(2);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    work(2);
    ROW_NAMED(variants, argv[1])->run();
    join_thread(start_thread(work_confined, NULL));
    pid_t child = fork();
    if (child == 0)
        exit(0);
    wait_for_success(child);
}
