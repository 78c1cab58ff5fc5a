/* What the kernel counts for the whole process: its CPU time, its children's, and its memory. Call
 * these with signals blocked; all are async-signal-safe. */
#pragma once

#include "capture/writer/log.h"

/* Brings the header's totals up to date. */
void totals_update(uint64_t now_ns);

/* The same, if no thread has since the last multiple of the interval. Also logs the resident
 * memory.
 */
void totals_log_if_due(record_log *log, uint64_t now_ns, uint64_t interval_ns);

/* After the last update: the peak of a program that stayed smaller than what started it. */
void totals_settle_peak(void);

/* The children that have been waited for since the last update were not this program's. */
void totals_disown_children(void);

/* In a forked child. */
void totals_forget(void);

/* As part_start(), with totals that are up to date. */
bool totals_start_part(record_log *log, uint64_t now_ns);
