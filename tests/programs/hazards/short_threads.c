/* Starts 10,000 threads, one after another, and checks that nothing is left of them. */
#include <dirent.h>

#include "hazard.h"

static void *do_little(void *unused)
{
    return unused;
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static int count_lines(const char *path)
{
    int count = 0;
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    for (int byte; (byte = fgetc(file)) != EOF;)
        count += byte == '\n';
    fclose(file);
    return count;
}

static void start_threads(int count)
{
    for (int i = 0; i < count; i++)
        join_thread(start_thread(do_little, NULL));
}

int main(void)
{
    work(1);
    start_threads(100);
    int descriptors = count_descriptors(), timers = count_lines("/proc/self/timers");
    int mappings = count_lines("/proc/self/maps");
    long resident_kib = status_field("VmRSS:");
    start_threads(9900);
    CHECK(count_descriptors() <= descriptors && count_lines("/proc/self/timers") <= timers);
    CHECK(count_lines("/proc/self/maps") < mappings + 50);
    CHECK(status_field("VmRSS:") < resident_kib + 4096);
}
