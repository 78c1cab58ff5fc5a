/* churn THREADS: runs that many threads in turn, each in a phase, and prints its resident KiB. */
#include <pthread.h>
#include <sect.h>
#include <string.h>

#include "workload.h"

DISTINCT static void *work(void *unused)
{
    SECT_PHASE("work");
    BURN(200e-6);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (long left = strtol(argv[1], NULL, 10); left; left--) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
        pthread_join(thread, NULL);
    }
    FILE *memory = fopen("/proc/self/smaps_rollup", "r");
    CHECK(memory);
    for (char line[256]; fgets(line, sizeof line, memory);)
        if (strncmp(line, "Rss:", 4) == 0)
            printf("{\"resident\": %ld}\n", strtol(line + 4, NULL, 10));
}
