/* Takes targets from all that runs on this machine, core by core: from /proc, and from hardware
 * counters where the kernel lets us count other users' programs. */
#pragma once

#include <stdio.h>

#include "synth/meters/counters.h"

/* In the units of /proc/stat. */
typedef struct {
    double busy, system, file_wait, all;
} core_times;

typedef struct {
    unsigned number;
    metric_values targets; /* Between the last two readings. */
    core_times times;
    thread_counters counters;
} monitored_core;

typedef struct {
    ARRAY(monitored_core) cores; /* Those that were online at the start. */
    metric_set metrics;
    failure no_counters; /* Why there are no ratios, or empty. */
    double seconds;
    metric_values totals; /* What the kernel counts only for the whole machine. */
} machine_monitor;

/* Takes the first reading. Call machine_close() even after a failure. */
bool machine_open(machine_monitor *self, failure *why);
void machine_close(machine_monitor *self);

/* Sets each core's targets. Faults, switches and the disks' bytes are shared among the cores by how
 * busy they were. */
bool machine_read(machine_monitor *self, failure *why);

/* A CSV of targets, with a row for each core of the last reading. `seconds` is the slice's start.
 */
#define MACHINE_CSV_START "time,core,"
void machine_write_header(const machine_monitor *self, FILE *out);
void machine_write_rows(const machine_monitor *self, double seconds, FILE *out);
