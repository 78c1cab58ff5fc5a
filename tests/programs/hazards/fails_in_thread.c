/* A thread ends the process with a failure. Were it to wait for anything on its way out, main
 * would get to report success. */
#include <stdatomic.h>

#include "hazard.h"

static const struct {
    const char *name;
    void (*end)(int status);
} endings[] = {{"exit", exit}, {"_exit", _exit}};

static void (*end)(int status);
static _Atomic pid_t failing_thread;

static void *fail(void *unused)
{
    work(1);
    failing_thread = gettid();
    end(7);
    return unused;
}

static bool is_waiting(pid_t thread)
{
    char path[64], status[512] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    int file = open(path, O_RDONLY);
    bool waits = read(file, status, sizeof status - 1) > 0 && !strstr(status, ") R ");
    close(file);
    return waits;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    end = ROW_NAMED(endings, argv[1])->end;
    start_thread(fail, NULL);
    for (int times_waiting = 0; times_waiting < 5; usleep(200))
        times_waiting += failing_thread && is_waiting(failing_thread);
    return 0;
}
