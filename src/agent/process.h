/* What every part of the agent knows about the process that it is in. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "agent/guest/system.h"
#include "format/recording.h"
#include "perf/core_kinds.h"
#include "perf/kernel.h"
#include "session/run.h"
#include "session/settings.h"

typedef struct {
    /* Never NULL. It lives in a page that fork clears, so that a child made behind the C library's
     * back does not write into its parent's file. */
    _Atomic bool *recording;
    process_header *header; /* In the file. Valid while recording. */
    uint64_t start_ns;
    uint64_t stop_ns;         /* When the run's duration is over, from `start_ns`; or UINT64_MAX. */
    _Atomic bool has_stopped; /* The recording has ended for that reason. */
    pid_t pid;
    _Atomic bool paused;
    _Atomic bool retired;   /* A sandbox forbids our system calls: make none. */
    _Atomic bool reporting; /* One thread logs the exit and reports; the others keep still. */
    settings settings;      /* Its strings are valid only while the agent starts. */
    bool rate_is_given, interval_is_given;
    uint64_t
        head_start_ns; /* Added to each thread's CPU time, to try a long run's rates at once. */
    event event;
    char event_name[sizeof((process_header *)0)->event];
    kernel_features kernel;
    uint64_t tick_ns;
    core_kinds kinds;         /* One, unless the processor is a hybrid and its counters are used. */
    uint64_t hardware_gap_ns; /* The least mean time between samples of a hardware event. */
    run_identity run;
} process_state;

extern process_state process;

static inline bool process_is_recording(void)
{
    return atomic_load_explicit(process.recording, memory_order_relaxed);
}

/* The time as the recording counts it. It stands still once the run's duration is over. */
static inline uint64_t process_now(void)
{
    uint64_t now_ns = system_now() - process.start_ns;
    return now_ns < process.stop_ns ? now_ns : process.stop_ns;
}

static inline bool process_is_over(uint64_t now_ns)
{
    return now_ns == process.stop_ns;
}

/* False in a child of vfork, which shares our memory and must not change it. */
static inline bool process_is_current(void)
{
    return process.retired || sys(getpid) == process.pid;
}

/* Whether this is the process that speaks for the run. */
static inline bool process_is_reporter(void)
{
    return process.pid == process.run.reporter;
}

/* Sets a NOTE_* in the header. Returns true when the caller should also say it on the console: the
 * first time, and in the reporter alone, since other processes' stderr may be their parent's
 * input. Reports repeat the notes of all. Async-signal-safe. */
bool process_note(uint32_t note);
