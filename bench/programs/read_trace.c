/* Reads a whole trace, touching every address, and prints its size and the reader's speed. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "analysis/trace/trace.h"

static uint64_t add_addresses(const trace *whole, size_t process, uint64_t *sum)
{
    uint64_t count = 0;
    trace_reader *reader = trace_reader_open(whole, process);
    for (const trace_event *event; (event = trace_next(reader));) {
        if (event->kind != TRACE_BATCH)
            continue;
        uint64_t part = 0;
        for (size_t i = 0; i < event->batch.address_count; i++)
            part += event->batch.addresses[i];
        *sum += part;
        count += event->batch.address_count;
    }
    trace_reader_close(reader);
    return count;
}

int main(int argc, char **argv)
{
    failure why = {"usage: read_trace TRACE"};
    trace *whole = argc == 2 ? trace_open(argv[1], &why) : NULL;
    if (!whole) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    uint64_t accesses = 0, bytes = 0, sum = 0;
    for (size_t i = 0; i < trace_process_count(whole); i++) {
        accesses += add_addresses(whole, i, &sum);
        bytes += trace_process_at(whole, i)->file_bytes;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("accesses %" PRIu64 "\nbytes %" PRIu64 "\ncpu %f\npeak %ld\nsum %" PRIu64 "\n", accesses,
           bytes, (double)clock() / CLOCKS_PER_SEC, usage.ru_maxrss * 1024, sum);
    trace_close(whole);
    return 0;
}
