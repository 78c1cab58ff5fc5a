#include "agent/sample/transfers.h"

#include <errno.h>

#include "agent/guest/system.h"
#include "base/macros.h"

/* The first lines of the kernel's file. */
enum { READ_BYTES, WRITE_BYTES, READ_CALLS, WRITE_CALLS, DISK_READ, DISK_WRITE, LINE_COUNT };

_Thread_local system_transfers transfers_by_socket;

/* Returns the length, or 0. */
static size_t read_text(thread_transfers *transfers, char *text, size_t size, bool may_keep)
{
    long length =
        descriptor_read_file(&transfers->file, "/proc/thread-self/io", text, size, may_keep);
    transfers->is_unavailable = length <= 0 && length != -EMFILE;
    return length > 0 ? (size_t)length : 0;
}

static bool read_totals(thread_transfers *transfers, uint64_t totals[TRANSFER_COUNTERS],
                        bool may_keep)
{
    system_transfers own = system_own_transfers; /* The kernel's counts leave this read out too. */
    char text[256] = {0};
    size_t length =
        transfers->is_unavailable ? 0 : read_text(transfers, text, sizeof text, may_keep);
    uint64_t numbers[LINE_COUNT] = {0};
    size_t line = 0;
    for (size_t i = 0; i < length && line < LINE_COUNT; i++) {
        if (text[i] >= '0' && text[i] <= '9')
            numbers[line] = numbers[line] * 10 + (uint64_t)(text[i] - '0');
        line += text[i] == '\n';
    }
    totals[READ_BYTES] = numbers[READ_BYTES] - own.read_bytes + transfers_by_socket.read_bytes;
    totals[WRITE_BYTES] = numbers[WRITE_BYTES] - own.write_bytes + transfers_by_socket.write_bytes;
    totals[READ_CALLS] = numbers[READ_CALLS] - own.read_calls + transfers_by_socket.read_calls;
    totals[WRITE_CALLS] = numbers[WRITE_CALLS] - own.write_calls + transfers_by_socket.write_calls;
    totals[TRANSFER_COUNTERS - 1] = numbers[DISK_WRITE] - own.write_bytes;
    return line == LINE_COUNT;
}

void transfers_skip(thread_transfers *transfers)
{
    transfers->is_unavailable = !read_totals(transfers, transfers->logged, false);
}

void transfers_take(thread_transfers *transfers, counter_set *set, bool is_last)
{
    uint64_t totals[TRANSFER_COUNTERS];
    if (!read_totals(transfers, totals, !is_last))
        return;
    for (unsigned i = 0; i < TRANSFER_COUNTERS; i++) {
        int64_t growth = (int64_t)(totals[i] - transfers->logged[i]);
        set->present |= 1U << (COUNTER_READ_BYTES + i);
        set->values[COUNTER_READ_BYTES + i] = (uint64_t)MAX(growth, 0);
        transfers->logged[i] = totals[i];
    }
    /* The kernel counts whole pages, and those that the agent changes through its mappings. */
    set->values[COUNTER_DISK_WRITE_BYTES] =
        MIN(set->values[COUNTER_DISK_WRITE_BYTES], set->values[COUNTER_WRITE_BYTES]);
}

void transfers_close(thread_transfers *transfers)
{
    descriptor_close(&transfers->file);
}
