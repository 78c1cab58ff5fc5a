#include "support/synthetic.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/codec.h"
#include "support/command.h"

enum { MAX_PHASES = 16, MAX_RECORD_BYTES = 8192, MODULE = 1 };

struct synthetic_process {
    char directory[128];
    process_header header;
    ARRAY(uint8_t) log;
    ARRAY(size_t) chunk_ends; /* In `log`. */
    marker_block phases[MAX_PHASES];
    unsigned phase_count, threads;
    uint64_t next_node;
    uint64_t now_ns, logged_ns, uncounted_ns, period_ns; /* Of the current thread. */
    const char *symbols;
};

void synthetic_record(synthetic_process *process, unsigned kind, const void *fields, size_t size)
{
    uint8_t record[MAX_RECORD_BYTES] = {(uint8_t)kind};
    const uint8_t *end = encode_string(record + 1, fields, size);
    for (const uint8_t *at = record; at < end; at++)
        array_push(&process->log, *at);
}

static void add_numbers(synthetic_process *process, record_kind kind, const uint64_t *numbers,
                        size_t count)
{
    uint8_t fields[MAX_RECORD_BYTES], *end = fields;
    for (size_t i = 0; i < count; i++)
        end = encode_number(end, numbers[i]);
    synthetic_record(process, kind, fields, (size_t)(end - fields));
}

#define ADD(process, kind, ...)                                                                    \
    add_numbers(process, kind, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static uint64_t take_elapsed(synthetic_process *process)
{
    uint64_t elapsed = process->now_ns - process->logged_ns;
    process->logged_ns = process->now_ns;
    return elapsed;
}

static void add_module(synthetic_process *process)
{
    const char *path = run_ok("printf %%s $PROGRAMS/landmarks").out;
    struct stat file;
    cr_assert_eq(stat(path, &file), 0);
    uint8_t fields[MAX_RECORD_BYTES] = {MODULE, 0}, *end = fields + 2;
    end = encode_number(end, (uint64_t)file.st_size);
    end = encode_number(end, (uint64_t)file.st_mtim.tv_sec * NS_PER_SECOND + file.st_mtim.tv_nsec);
    end = encode_string(encode_string(end, "", 0), path, strlen(path));
    synthetic_record(process, RECORD_MODULE, fields, (size_t)(end - fields));
}

synthetic_process *synthetic_begin(const char *directory, const char *program, int pid)
{
    run_ok("mkdir -p %s && echo 'sect-recording 2' >%s/run", directory, directory);
    synthetic_process *process = memory_allocate(1, sizeof *process);
    process->header = (process_header){
        .magic = PROCESS_MAGIC,
        .version = RECORDING_VERSION,
        .flags = PROCESS_COST_IS_TIME | PROCESS_STACKS,
        .pid = pid,
        .parent_pid = 1,
        .rank = -1,
        .frequency = 1000,
        .interval_ns = 10 * NS_PER_MS,
        .tick_ns = NS_PER_MS,
        .sections = {20, 10, 2, 0, 128},
        .host = "example",
        .event = "cpu-time",
    };
    checked_set(&process->header.notes, NOTE_USED_EVENT);
    snprintf(process->header.program, sizeof process->header.program, "%s", program);
    snprintf(process->directory, sizeof process->directory, "%s", directory);
    process->next_node = NODE_FIRST;
    process->symbols = run_ok("nm --portability $PROGRAMS/landmarks").out;
    return process;
}

process_header *synthetic_header(synthetic_process *process)
{
    return &process->header;
}

static void update_header(synthetic_process *process)
{
    checked_add(&process->header.cpu_ns, process->uncounted_ns);
    checked_raise(&process->header.updated_ns, process->now_ns);
    process->uncounted_ns = 0;
}

static void log_counters(synthetic_process *process)
{
    uint64_t elapsed = process->uncounted_ns ? take_elapsed(process) : 0;
    if (process->uncounted_ns)
        ADD(process, RECORD_COUNTERS, elapsed, 1 << COUNTER_CPU_NS, 0, process->uncounted_ns);
    update_header(process);
}

/* A reading that also has what getrusage() tells. */
static void log_usage(synthetic_process *process, const synthetic_samples *samples)
{
    uint64_t elapsed = take_elapsed(process), cpu_ns = process->uncounted_ns;
    uint64_t system_ns = samples->missed_system_ms * NS_PER_MS +
                         (samples->in_kernel ? samples->count * process->period_ns : 0);
    ADD(process, RECORD_COUNTERS, elapsed, (2 << COUNTER_PREEMPTIONS) - 1, 0, cpu_ns,
        (cpu_ns - system_ns) / NS_PER_US, system_ns / NS_PER_US, 0, 0, samples->sleeps, 0);
    checked_add(&process->header.user_ns, cpu_ns - system_ns);
    checked_add(&process->header.system_ns, system_ns);
    update_header(process);
}

void synthetic_thread(synthetic_process *process, int tid, const char *name)
{
    process->now_ns = process->logged_ns = 0;
    process->period_ns = NS_PER_MS;
    ADD(process, RECORD_OWNER, process->threads, 0);
    if (process->threads++ == 0)
        add_module(process);
    ADD(process, RECORD_THREAD_BEGIN, 0, (uint64_t)tid, 0);
    uint8_t fields[MAX_RECORD_BYTES];
    const uint8_t *end = encode_string(fields, name, strlen(name));
    synthetic_record(process, RECORD_THREAD_NAME, fields, (size_t)(end - fields));
}

void synthetic_new_chunk(synthetic_process *process)
{
    array_push(&process->chunk_ends, process->log.count);
    ADD(process, RECORD_OWNER, process->threads - 1, process->logged_ns);
}

void synthetic_slow_down(synthetic_process *process, unsigned period_ms, unsigned interval_ms)
{
    process->period_ns = period_ms * NS_PER_MS;
    uint64_t elapsed = take_elapsed(process);
    ADD(process, RECORD_RATE, elapsed, process->period_ns, interval_ms * NS_PER_MS);
}

unsigned synthetic_phase(synthetic_process *process, const char *name, unsigned parent)
{
    cr_assert_lt(process->phase_count, MAX_PHASES);
    marker_block *block = &process->phases[process->phase_count++];
    *block = (marker_block){.id = process->phase_count, .kind = MARKER_PHASE, .parent = parent};
    snprintf(block->name, sizeof block->name, "%s", name);
    return block->id;
}

static uint64_t address_of(const synthetic_process *process, const char *name, size_t length)
{
    char start[64];
    snprintf(start, sizeof start, "\n%.*s T ", (int)length, name);
    const char *line = strstr(process->symbols, start);
    cr_assert(line, "landmarks has no function%s", start);
    return strtoull(line + strlen(start), NULL, 16);
}

/* Defines all but the last function of `*stack`, and leaves it at that one. */
static uint64_t add_callers(synthetic_process *process, const char **stack)
{
    uint64_t node = NODE_WHOLE;
    for (const char *end; (end = strchr(*stack, ';')); *stack = end + 1) {
        if (**stack == '.') {
            node = NODE_CUT;
            continue;
        }
        uint64_t address = address_of(process, *stack, (size_t)(end - *stack));
        ADD(process, RECORD_FRAMES, process->next_node, node, 1, zigzag((int64_t)address) * 2 + 1,
            MODULE);
        node = process->next_node++;
    }
    return node;
}

void synthetic_run(synthetic_process *process, synthetic_samples samples)
{
    uint64_t callers = add_callers(process, &samples.stack);
    uint64_t address = address_of(process, samples.stack, strlen(samples.stack)) + samples.offset;
    record_kind kind = samples.in_kernel  ? RECORD_KERNEL_SAMPLE
                       : samples.by_timer ? RECORD_USER_SAMPLE
                                          : RECORD_EVENT_SAMPLE;
    for (unsigned i = 0; i < samples.count; i++) {
        process->now_ns += process->period_ns / 2;
        uint64_t elapsed = take_elapsed(process);
        ADD(process, kind, elapsed, callers, MODULE, address, samples.cpu, samples.phase,
            process->period_ns);
        process->now_ns += process->period_ns / 2;
    }
    uint64_t duration = samples.count * process->period_ns + samples.missed_ms * NS_PER_MS;
    process->now_ns += samples.missed_ms * NS_PER_MS;
    process->uncounted_ns += duration;
    if (samples.missed_ms || samples.sleeps)
        log_usage(process, &samples);
    else
        log_counters(process);
    if (!samples.phase)
        return;
    ADD(process, RECORD_PHASE_END, 0, samples.phase, duration);
    process->phases[samples.phase - 1].total_ns += duration;
    process->phases[samples.phase - 1].durations[duration_bucket(duration)]++;
}

void synthetic_turn(synthetic_process *process, unsigned work_ms)
{
    enum { SPACING_BITS = 21 };
    uint64_t elapsed = take_elapsed(process);
    ADD(process, RECORD_TURN, elapsed, 1, work_ms * NS_PER_MS, 0, SPACING_BITS);
}

void synthetic_count(synthetic_process *process, unsigned ms, const uint64_t counts[3])
{
    process->now_ns += process->uncounted_ns = ms * NS_PER_MS;
    uint64_t elapsed = take_elapsed(process);
    ADD(process, RECORD_COUNTERS, elapsed, 1 << COUNTER_CPU_NS | 7 << COUNTER_HARDWARE, 0,
        process->uncounted_ns, counts[0], counts[1], counts[2]);
    update_header(process);
}

void synthetic_run_unsampled(synthetic_process *process, unsigned ms)
{
    process->now_ns += ms * NS_PER_MS;
    process->uncounted_ns += ms * NS_PER_MS;
    log_counters(process);
}

void synthetic_sleep(synthetic_process *process, unsigned ms)
{
    process->now_ns += ms * NS_PER_MS;
}

static void write_padded(FILE *out, const void *head, size_t head_size, const void *rest,
                         size_t rest_size)
{
    cr_assert_eq(fwrite(head, 1, head_size, out) + fwrite(rest, 1, rest_size, out),
                 head_size + rest_size);
    for (size_t size = head_size + rest_size; size % CHUNK_ALIGNMENT; size++)
        fputc(0, out);
}

static void write_chunk(FILE *out, chunk_kind kind, const void *payload, size_t size,
                        size_t checked)
{
    chunk_header header = {
        CHUNK_MAGIC, kind, (sizeof header + size + CHUNK_ALIGNMENT - 1) / CHUNK_ALIGNMENT,
        (uint64_t)checksum_add(CHECKSUM_START, payload, checked) << 32 | checked};
    write_padded(out, &header, sizeof header, payload, size);
}

static void write_file(synthetic_process *process, const char *suffix)
{
    array_push(&process->chunk_ends, process->log.count);
    checked_set(&process->header.chunks, process->chunk_ends.count + process->phase_count);
    header_seal(&process->header);
    char path[256];
    snprintf(path, sizeof path, "%s/%d.%llx%s", process->directory, process->header.pid,
             (unsigned long long)process->header.start_wall_ns, suffix);
    FILE *out = fopen(path, "w");
    cr_assert(out);
    write_padded(out, &process->header, sizeof process->header, "", 0);
    size_t start = 0;
    array_each(end, &process->chunk_ends) {
        write_chunk(out, CHUNK_LOG, process->log.items + start, *end - start, *end - start);
        start = *end;
    }
    for (unsigned i = 0; i < process->phase_count; i++)
        write_chunk(out, CHUNK_MARKER, &process->phases[i], sizeof(marker_block),
                    offsetof(marker_block, total_ns));
    cr_assert_eq(fclose(out), 0);
    array_free(&process->log);
    array_free(&process->chunk_ends);
    free(process);
}

void synthetic_end(synthetic_process *process, process_ending ending)
{
    checked_set(&process->header.ending, ending);
    write_file(process, PROCESS_FILE_SUFFIX);
}

void synthetic_end_as_observed(synthetic_process *process)
{
    write_file(process, OBSERVED_FILE_SUFFIX);
}
