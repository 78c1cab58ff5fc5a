/* Turns a slice's targets of bytes, switches and waits for files into fixed work, and finds by a
 * trial how much of the slice's time that takes. */
#pragma once

#include "synth/model/model.h"
#include "synth/runtime/traffic.h"

/* It must not move once it has started. */
typedef struct {
    scratch_file scratch;
    traffic_player player;
    double sync_seconds, sync_switches; /* Of one sync on this disk. */
    load_error unavailable;             /* Why there can be no trials, or empty. */
} traffic_fitter;

/* Without a scratch file or sockets it still plans the work, and measures nothing. */
void traffic_fit_start(traffic_fitter *self, const load_model *model, const char *scratch);
void traffic_fit_stop(traffic_fitter *self);

typedef struct {
    double cpu;     /* Cores, all in the kernel. */
    double blocked; /* Threads that wait for the disk, or for their clients. */
    double reached; /* The part of the targets that fits in the slice, or NAN if not known. */
} traffic_cost;

/* Sets the slice's `traffic`. */
traffic_cost traffic_fit(traffic_fitter *self, const metric_values *targets, model_slice *slice);
