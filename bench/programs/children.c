/* children COUNT PROGRAM: forks and runs the program that many times in turn, as a shell would, and
 * prints the wall time of one. */
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    long count = strtol(argv[1], NULL, 10);
    double start = seconds_by(CLOCK_MONOTONIC);
    for (long i = 0; i < count; i++) {
        pid_t child = fork();
        if (!child) {
            execv(argv[2], argv + 2);
            _exit(127);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    printf("ms %.4f\n", (seconds_by(CLOCK_MONOTONIC) - start) / (double)count * 1e3);
}
