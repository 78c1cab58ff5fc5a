/* Each thread's open phases, and the program's own counters. Totals are exact, and are kept in
 * place in the file. Single instances and values are logged up to a rate. */
#pragma once

#include "capture/writer/log.h"

enum { PHASE_DEPTH_LIMIT = 64 };

typedef struct {
    marker_block *marker; /* NULL for a phase past a limit, which counts as its parent. */
    uint64_t start_ns;
    uint32_t outer_phase;
    bool logged;
    bool inherited; /* From the parent process, which counts it. */
} open_phase;

typedef struct {
    uint32_t phase; /* The innermost open one, or 0. */
    uint32_t depth; /* May pass the limit. */
    pid_t tid;
    bool is_main;
    bool logging; /* Guards `log` against a marker in one of the program's signal handlers. */
    uint64_t phase_budget_ns, value_budget_ns;
    record_log log; /* Apart from the samples', whose handler may interrupt a marker. */
    open_phase open[PHASE_DEPTH_LIMIT];
} thread_markers;

/* As in sect.h. `site` is an address in the instruction that called it. */
void markers_begin_phase(thread_markers *markers, const char *name, uint64_t site);
void markers_end_phase(thread_markers *markers);
void markers_set_counter(thread_markers *markers, const char *name, double value, uint64_t site);

/* The phase that a sample of this thread is in. Async-signal-safe. */
uint32_t markers_current_phase(const thread_markers *markers);

/* In a forked child, this carries the open phases over into the new file. */
void markers_begin_thread(thread_markers *markers, uint32_t thread, pid_t tid);

/* Says again which phases are open, as a new part of time starts. Async-signal-safe. */
void markers_log_open_phases(const thread_markers *markers, record_log *log, uint64_t now_ns);

/* Ends the phases that are still open. */
void markers_end_thread(thread_markers *markers);

/* In a forked child, before markers_begin_thread(). */
void markers_forget(void);
