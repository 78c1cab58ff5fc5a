/* worker SECONDS [secret]: says "ready" on stderr and waits for a line. Then a second thread uses
 * SECONDS of CPU time, prints the truth, and stays until the end of the input. With "secret", the
 * process is not dumpable. */
#include <sys/prctl.h>

#include "truth/truth.h"

static double seconds;

static void *work(void *unused)
{
    fputs("ready\n", stderr);
    getchar();
    BURN(seconds);
    truth_print();
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    seconds = truth_duration(argc, argv);
    CHECK(argc < 3 || prctl(PR_SET_DUMPABLE, 0) == 0);
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    return pthread_join(thread, NULL);
}
