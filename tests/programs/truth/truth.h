/* Lets a workload time its own parts, and print the result as JSON with one row a line:
 *
 *   {"total": 2.0, "system": 0.1, "rows": [
 *   {"by": "function", "name": "parse", "seconds": 1.5}]}
 *
 * `total` and `system` are the whole process's, by getrusage. */
#pragma once

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "workload.h"

static struct {
    const char *by, *name;
    double seconds;
} truth_rows[32];
static pthread_mutex_t truth_lock = PTHREAD_MUTEX_INITIALIZER;

static inline void truth_add(const char *by, const char *name, double seconds)
{
    pthread_mutex_lock(&truth_lock);
    int i = 0;
    while (truth_rows[i].by && (strcmp(truth_rows[i].by, by) || strcmp(truth_rows[i].name, name)))
        i++;
    truth_rows[i].by = by;
    truth_rows[i].name = name;
    truth_rows[i].seconds += seconds;
    pthread_mutex_unlock(&truth_lock);
}

/* Calls a function, and adds the CPU time that it took to its row. */
#define TIMED(function, ...)                                                                       \
    do {                                                                                           \
        double start_ = thread_seconds();                                                          \
        function(__VA_ARGS__);                                                                     \
        truth_add("function", #function, thread_seconds() - start_);                               \
    } while (0)

static inline double truth_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static inline void truth_print(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    double system = truth_seconds(usage.ru_stime);
    printf("{\"total\": %.6f, \"system\": %.6f, \"rows\": [",
           truth_seconds(usage.ru_utime) + system, system);
    for (int i = 0; truth_rows[i].by; i++)
        printf("%s\n{\"by\": \"%s\", \"name\": \"%s\", \"seconds\": %.6f}", i ? "," : "",
               truth_rows[i].by, truth_rows[i].name, truth_rows[i].seconds);
    puts("]}");
}

/* The first argument, which is how many CPU seconds to run for. */
static inline double truth_duration(int argc, char **argv)
{
    CHECK(argc > 1);
    return strtod(argv[1], NULL);
}
