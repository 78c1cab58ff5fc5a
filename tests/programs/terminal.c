/* terminal COMMAND...: runs it on a terminal of its own, types Ctrl-C when it says "ready", and
 * prints what it wrote and how it ended. */
#include <pty.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
    int terminal, status;
    pid_t child = forkpty(&terminal, NULL, NULL, NULL);
    CHECK(argc > 1 && child >= 0);
    if (child == 0)
        _exit(execvp(argv[1], argv + 1));

    FILE *screen = fdopen(terminal, "r");
    for (char line[1024]; fgets(line, sizeof line, screen);) {
        fputs(line, stdout);
        if (strstr(line, "ready"))
            CHECK(write(terminal, "\003", 1) == 1);
    }
    CHECK(waitpid(child, &status, 0) == child);
    printf(WIFEXITED(status) ? "exit %d\n" : "signal %d\n",
           WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return 0;
}
