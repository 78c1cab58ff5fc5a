/* The generators that wait, or move bytes: reading, writing and syncing the scratch file, messages
 * over sockets whose two ends are in this process, and waking another thread. */
#pragma once

#include <pthread.h>

#include "synth/runtime/mixer.h"
#include "synth/runtime/scratch.h"

/* The keys of a model's work. */
extern const char *const traffic_names[TRAFFIC_COUNT];

traffic traffic_scaled(const traffic *amounts, double factor);
bool traffic_is_none(const traffic *amounts);

/* How many turns of a fraction of a millisecond it takes. A sync is a turn of its own. */
double traffic_turns(const traffic *amounts);

/* One thread's means of making traffic. Its client is a thread that sends back what it gets. */
typedef struct {
    scratch_file *scratch;
    char *buffers;
    int loop[2], line[2]; /* Pairs of sockets: to the thread itself, and to its client. */
    bool has_client;
    pthread_t client;
    int client_core;
    _Atomic bool asks_usage;
    _Atomic double client_cpu, client_system, client_switches; /* As of the last turn. */
    traffic owed;                                              /* Fractions that are left over. */
    load_error failed; /* The first failure while playing, or empty. */
} traffic_player;

/* Opens only what `needs` has some of. `self` must not move until traffic_stop(), which is to be
 * called even after a failure. */
bool traffic_start(traffic_player *self, const traffic *needs, scratch_file *scratch,
                   load_error *why);
void traffic_stop(traffic_player *self);

/* Plays about a turn. */
void traffic_play(traffic_player *self, const traffic *turn);
