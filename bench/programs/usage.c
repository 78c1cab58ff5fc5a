/* usage FILE PROGRAM...: runs the program, and writes what it and all its descendants used. */
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    CHECK(argc > 2);
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0); /* So that orphans count too. */
    double start = seconds_by(CLOCK_MONOTONIC);
    pid_t child = fork();
    if (!child) {
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(127);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    double wall = seconds_by(CLOCK_MONOTONIC) - start;

    struct rusage usage;
    FILE *out = fopen(argv[1], "w");
    CHECK(out && getrusage(RUSAGE_CHILDREN, &usage) == 0);
    fprintf(out, "wall %.6f\ncpu %.6f\npeak %ld\n", wall,
            seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss * 1024);
    return fclose(out) || status;
}
