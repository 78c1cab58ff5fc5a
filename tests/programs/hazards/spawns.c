/* Works before and after it runs a child that works too. The argument says how it is started. */
#include <limits.h>
#include <spawn.h>

#include "hazard.h"

static char program[PATH_MAX];
static char *child_arguments[] = {program, "child", NULL};

static void by_fork(void)
{
    pid_t child = fork();
    if (child == 0) {
        work(3);
        exit(0);
    }
    wait_for_success(child);
}

static void by_fork_without_handlers(void)
{
    pid_t child = _Fork();
    if (child == 0) {
        work(3);
        _exit(0);
    }
    wait_for_success(child);
}

static void vfork_and_run(const char *path, int expected_status)
{
    int status;
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execv(path, child_arguments);
        _exit(127);
    }
    CHECK(waitpid(child, &status, 0) == child && status == W_EXITCODE(expected_status, 0));
}

static void by_vfork(void)
{
    vfork_and_run("/nonexistent", 127);
    vfork_and_run(program, 0);
}

static void by_posix_spawn(void)
{
    pid_t child;
    CHECK(posix_spawn(&child, program, NULL, NULL, child_arguments, environ) == 0);
    wait_for_success(child);
}

static void by_system(void)
{
    CHECK(system("spawns child") == 0); /* NOLINT(cert-env33-c) */
}

static void by_popen(void)
{
    FILE *output = popen("spawns child", "r"); /* NOLINT(cert-env33-c) */
    CHECK(output && fgetc(output) == EOF && pclose(output) == 0);
}

static const variant variants[] = {{"fork", by_fork},     {"_Fork", by_fork_without_handlers},
                                   {"vfork", by_vfork},   {"posix_spawn", by_posix_spawn},
                                   {"system", by_system}, {"popen", by_popen}};

int main(int argc, char **argv)
{
    CHECK(argc == 2 && realpath(SELF, program));
    work(3);
    if (strcmp(argv[1], "child")) {
        ROW_NAMED(variants, argv[1])->run();
        work(3);
    }
}
