/* Hold mode (--hold): keeps one thread to its share of a slice's CPU time, system time, faults and
 * traffic, by the kernel's own counts, for as long as the slice lasts. */
#pragma once

#include "synth/runtime/mixer.h"
#include "synth/runtime/resident.h"
#include "synth/runtime/traffic.h"

/* A thread that is not busy all the time sleeps this often in a second, whatever its targets. */
enum { HOLD_SWITCHES = 100 };

/* Either function may be NULL. Every thread calls them, hundreds of times a second. */
typedef struct {
    /* The usage of other processes that counts towards the targets. */
    load_usage (*others)(void *context);
    /* May change the proportions of the work in user mode. */
    void (*steer)(void *context, unsigned thread, mixer *playing, size_t slice, mix *work);
    void *others_context, *steer_context;
} hold_hooks;

/* What the first thread does to resize the memory. It counts towards every thread's part. */
typedef struct {
    _Atomic double system; /* Seconds so far. */
    _Atomic double faults; /* In this slice. */
} growth_usage;

typedef struct {
    hold_hooks hooks;
    unsigned thread;
    mixer *playing;
    resident *memory; /* NULL except in the first thread. */
    growth_usage *growth;
    traffic_player *traffic; /* NULL if the load has none. */

    load_usage lead;        /* How far its usage is ahead of its share. */
    load_usage counted;     /* Its and its client's, when that was last added to the lead. */
    load_usage others;      /* The same for `hooks.others`. */
    double traffic_seconds; /* How far into the slice its traffic has been played. */
    double sync_seconds;    /* How long it has spent syncing in the slice. */
    double round_instructions;
    double phase;   /* From 0 to 1: where the last period's length lay in its range. */
    bool is_active; /* Whether it took part in the previous slice. */
} holder;

/* Plays one slice, which begins at `start` seconds of CLOCK_MONOTONIC. */
void hold_slice(holder *self, const load *whole, size_t index, double start);
