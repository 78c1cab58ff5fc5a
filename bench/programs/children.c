/* children fork|vfork COUNT PROGRAM: runs the program that many times in turn, and prints the wall
 * time of one. */
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static pid_t start_by_fork(char **command)
{
    pid_t child = fork();
    if (!child) {
        execv(command[0], command);
        _exit(127);
    }
    return child;
}

static pid_t start_by_vfork(char **command)
{
    pid_t child;
    CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
    return child;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    pid_t (*start_child)(char **) = strcmp(argv[1], "fork") == 0 ? start_by_fork : start_by_vfork;
    long count = strtol(argv[2], NULL, 10);
    double start = seconds_by(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++) {
        int status;
        CHECK(waitpid(start_child(argv + 3), &status, 0) > 0 && status == 0);
    }
    printf("ms %.4f\n", (seconds_by(CLOCK_MONOTONIC) - start) / (double)count * 1e3);
}
