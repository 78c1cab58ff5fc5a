#include "synth/targets/machine.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

/* Lines of /proc/stat and /proc/vmstat. */
static const struct {
    const char *label;
    metric_id metric;
    double unit;
} totals[] = {
    {"pgfault ", METRIC_FAULTS, 1},
    {"pgpgin ", METRIC_READ_BYTES, 1024},
    {"pgpgout ", METRIC_WRITE_BYTES, 1024},
    {"ctxt ", METRIC_SWITCHES, 1},
};

typedef struct {
    metric_values totals;
    core_times cores[MAX_THREADS]; /* Zeros for one that is offline. */
} kernel_counts;

static void read_core(const char *line, kernel_counts *counts)
{
    enum { USER, NICE, KERNEL, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STOLEN, FIELDS };
    char *rest;
    unsigned long number = strtoul(line + strlen("cpu"), &rest, 10);
    double of[FIELDS], all = 0;
    for (int i = 0; i < FIELDS; i++)
        all += of[i] = strtod(rest, &rest);
    double system = of[KERNEL] + of[IRQ] + of[SOFT_IRQ];
    if (number < MAX_THREADS)
        counts->cores[number] =
            (core_times){of[USER] + of[NICE] + system, system, of[IO_WAIT], all};
}

static bool read_counts(const char *path, kernel_counts *counts)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        if (!strncmp(line, "cpu", strlen("cpu")) && line[strlen("cpu")] != ' ')
            read_core(line, counts);
        for (size_t i = 0; i < COUNT_OF(totals); i++)
            if (!strncmp(line, totals[i].label, strlen(totals[i].label)))
                counts->totals.of[totals[i].metric] =
                    totals[i].unit * strtod(line + strlen(totals[i].label), NULL);
    }
    free(line);
    fclose(file);
    return true;
}

/* Some sandboxes have no /proc/vmstat, and its metrics are then absent. */
static bool read_kernel(kernel_counts *counts, failure *why)
{
    *counts = (kernel_counts){.totals = metrics_absent()};
    read_counts("/proc/vmstat", counts);
    return read_counts("/proc/stat", counts) ||
           fail(why, "cannot read /proc/stat (%m): mount /proc");
}

bool machine_open(machine_monitor *self, failure *why)
{
    *self = (machine_monitor){0};
    kernel_counts counts;
    if (!read_kernel(&counts, why))
        return false;
    for (unsigned number = 0; number < MAX_THREADS; number++) {
        if (counts.cores[number].all == 0)
            continue;
        monitored_core *core = array_push(&self->cores, (monitored_core){.number = number});
        if (thread_counters_open_for_core(&core->counters, metrics_with_events(), (int)number,
                                          &self->no_counters))
            self->metrics |= core->counters.metrics;
    }
    self->metrics |= metrics_present(&counts.totals) | 1U << METRIC_CPU | 1U << METRIC_SYSTEM |
                     1U << METRIC_FILE_WAIT;
    return self->cores.count
               ? machine_read(self, why)
               : fail(why, "/proc/stat has no times of cores here: run it outside this sandbox");
}

void machine_close(machine_monitor *self)
{
    array_each(core, &self->cores)
        thread_counters_close(&core->counters);
    array_free(&self->cores);
}

static double share_of(double part, double whole)
{
    return whole > 0 ? within(part / whole, 0, 1) : 0;
}

static void update_core(monitored_core *core, core_times now)
{
    reading taken = thread_counters_take(&core->counters);
    core->targets = reading_ratios(&taken);
    double *of = core->targets.of, all = now.all - core->times.all;
    of[METRIC_IPC] = of[METRIC_IPC] > 0 ? 1 / of[METRIC_IPC] : NAN;
    of[METRIC_CPU] = share_of(now.busy - core->times.busy, all);
    of[METRIC_SYSTEM] = fmin(share_of(now.system - core->times.system, all), of[METRIC_CPU]);
    of[METRIC_FILE_WAIT] = share_of(now.file_wait - core->times.file_wait, all);
    core->times = now.all > 0 ? now : core->times;
}

bool machine_read(machine_monitor *self, failure *why)
{
    kernel_counts counts;
    if (!read_kernel(&counts, why))
        return false;
    double now = clock_seconds(CLOCK_MONOTONIC), busy = 0;
    array_each(core, &self->cores) {
        update_core(core, counts.cores[core->number]);
        busy += core->targets.of[METRIC_CPU];
    }
    array_each(core, &self->cores) {
        double share =
            busy > 0 ? core->targets.of[METRIC_CPU] / busy : 1.0 / (double)self->cores.count;
        for (size_t i = 0; i < COUNT_OF(totals); i++) {
            metric_id id = totals[i].metric;
            core->targets.of[id] =
                share * (counts.totals.of[id] - self->totals.of[id]) / (now - self->seconds);
        }
    }
    self->totals = counts.totals;
    self->seconds = now;
    return true;
}

void machine_write_header(const machine_monitor *self, FILE *out)
{
    metric_set set = self->metrics;
    fputs(MACHINE_CSV_START, out);
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_in(set, id))
            fprintf(out, "%s%c", metrics[id].name, set >> id == 1 ? '\n' : ',');
}

void machine_write_rows(const machine_monitor *self, double seconds, FILE *out)
{
    array_each(core, &self->cores) {
        fprintf(out, "%.3f,%u", seconds, core->number);
        for (metric_id id = 0; id < METRIC_COUNT; id++) {
            double value = core->targets.of[id];
            bool is_count = id >= METRIC_FAULTS && id < METRIC_FILE_WAIT;
            if (metric_in(self->metrics, id) && value >= 0)
                fprintf(out, ",%.*f", is_count ? 0 : 4, fmin(value, metrics[id].largest));
            else if (metric_in(self->metrics, id))
                fputc(',', out);
        }
        fputc('\n', out);
    }
    fflush(out);
}
