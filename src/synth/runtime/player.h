/* Plays a load on threads of this process. */
#pragma once

#include "synth/runtime/hold.h"

typedef struct {
    bool hold;        /* Keep the slices' times and targets, rather than do their fixed work. */
    uint64_t repeats; /* How many times in all, or 0 for ever. */
    hold_hooks hooks;
    double
        /* Faults taken during set-up. In hold mode they count towards the first slice. */
        faults_so_far;
} play_options;

/* Plays the load. It can fail only before any work has begun. */
bool load_play(const load *whole, const play_options *options, load_error *why);

/* The load's peak resident bytes, not counting the program's own. */
uint64_t load_peak_bytes(const load *whole, const play_options *options);

/* One thread's fixed work in one slice. It is never inlined, so that tools can cut a run there. */
struct player;
void play_slice(struct player *self, const load_slice *slice);
