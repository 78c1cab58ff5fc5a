/* What is logged as a part of time starts, so that a reader can begin there: see format/parts.h.
 * Async-signal-safe and lock-free. */
#pragma once

#include "capture/writer/writer.h"

/* Moves a log on to the part that `now_ns` is in, if log_part_is_over(), and returns whether it
 * did. Stacks that were interned for the log before are then no longer valid. The first log to get
 * there also takes the totals in the file's header and markers. */
bool part_start(writer *out, record_log *log, uint64_t now_ns);

/* After that, for a thread that began earlier. `name` may be empty. */
void part_start_thread(record_log *log, int32_t tid, const char *name, size_t name_size);
