/* Plays a load on threads of this process. */
#pragma once

#include "synth/runtime/hold.h"

typedef struct {
    bool hold;        /* Keep the slices' times and targets, rather than do their fixed work. */
    uint64_t repeats; /* How many times in all, or 0 for ever. */
    hold_hooks hooks;
    double
        faults_so_far; /* Of getting ready, which count towards the first slice's when holding. */
} play_options;

/* A failure comes before any work. */
bool load_play(const load *whole, const play_options *options, load_error *why);

/* The resident bytes that it would come to, leaving out the program's own. */
uint64_t load_peak_bytes(const load *whole, const play_options *options);

/* One thread's fixed work in one slice. It is never inlined, so that tools can cut a run there. */
struct player;
void play_slice(struct player *self, const load_slice *slice);
