/* Plays a load on threads of this process. */
#pragma once

#include "synth/runtime/hold.h"

/* Fixed work takes its sleep in pieces of about this many seconds, to spread it over the slice. */
#define PLAYER_NAP 0.004

typedef struct {
    bool hold;        /* Keep the slices' times and targets, rather than do their fixed work. */
    uint64_t repeats; /* How many times in all, or 0 for ever. */
    hold_hooks hooks;
    /* Faults taken during set-up. In hold mode they count towards the first slice. */
    double faults_so_far;
    const char *scratch; /* The directory for the scratch file, or NULL for the current one. */
    /* Any thread may call it if the disk fails midway, which a load that plays for ever could not
     * report otherwise. It must end the process. */
    void (*give_up)(const load_error *why);
} play_options;

/* Plays the load. It returns false only before any work has begun. A load of cores leaves the
 * calling thread on one of them. */
bool load_play(const load *whole, const play_options *options, load_error *why);

/* The load's peak resident bytes, not counting the program's own. */
uint64_t load_peak_bytes(const load *whole, const play_options *options);

/* One thread's fixed work in one slice. It is never inlined, so that tools can cut a run there. */
struct player;
void play_slice(struct player *self, const load_slice *slice);
