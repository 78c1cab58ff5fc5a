#include "analysis/memory/reuse.h"

#include <math.h>

#include "analysis/cache/distance.h"
#include "base/macros.h"
#include "format/recording.h"

static_assert((int)REUSE_BUCKETS == DURATION_BUCKETS, "distances are binned as durations are");

/* What is known of a row in the current process. */
typedef struct {
    reuse_row *row;
    bool is_used;
    uint64_t first_use, last_use;
} open_row;

typedef struct {
    uint64_t freed;
    double life_sum;
} block_lives;

typedef struct {
    reuse_profile *result;
    const variables *data;
    bool by_field;
    unsigned line_bits;
    distance_meter *meter;
    ARRAY(open_row) rows;     /* By variable or by field. */
    ARRAY(block_lives) lives; /* By variable. */
} reuse_pass;

uint64_t reuse_bucket_start(unsigned bucket)
{
    return duration_bucket_start(bucket);
}

static void begin_process(void *context, const replay_process *process)
{
    (void)process;
    ((reuse_pass *)context)->meter = distance_meter_new();
}

/* An access that straddles lines misses if any of them does. */
static uint64_t distance_of(reuse_pass *work, uint64_t address, uint32_t size)
{
    uint64_t distance = 0, last = (address + MAX(size, 1) - 1) >> work->line_bits;
    for (uint64_t line = address >> work->line_bits; line <= last; line++) {
        uint64_t own = distance_touch(work->meter, line);
        distance = MAX(distance, own);
    }
    return distance;
}

static void begin_use(reuse_pass *work, open_row *open, variables_hit hit, uint64_t now)
{
    open->is_used = true;
    open->first_use = now;
    if (open->row)
        return;
    open->row = *array_push(&work->result->rows, memory_allocate(1, sizeof(reuse_row)));
    open->row->variable = variables_at(work->data, hit.variable);
    open->row->field = work->by_field ? variables_field_at(work->data, hit.field) : NULL;
}

static void add_distance(reuse_row *row, uint64_t distance)
{
    row->accesses++;
    if (distance == DISTANCE_COLD) {
        row->cold++;
        return;
    }
    row->buckets[duration_bucket(distance)]++;
    row->distance_sum += (double)distance;
}

static void count_in_row(reuse_pass *work, variables_hit hit, uint64_t distance, uint64_t now)
{
    open_row *open = &work->rows.items[work->by_field ? hit.field : hit.variable];
    if (!open->is_used)
        begin_use(work, open, hit, now);
    open->last_use = now;
    add_distance(open->row, distance);
}

static void count_access(reuse_pass *work, variables_hit hit, uint64_t distance, uint64_t now)
{
    add_distance(&work->result->totals, distance);
    if (!work->by_field) {
        count_in_row(work, hit, distance, now);
        return;
    }
    const variables_field *group = variables_field_at(work->data, hit.field);
    for (uint32_t i = 0; i < group->covered_count; i++) {
        hit.field = group->covered[i];
        count_in_row(work, hit, distance, now);
    }
}

static void measure_step(void *context, const replay_step *step)
{
    reuse_pass *work = context;
    array_extend(&work->rows,
                 work->by_field ? variables_field_count(work->data) : variables_count(work->data));
    uint64_t now = step->instructions;
    size_t position = 0;
    for (size_t i = 0; i < step->batch.count; i++) {
        const trace_block *block = step->batch.executions[i].block;
        for (uint32_t j = 0; j < block->access_count; j++, position++) {
            uint64_t address = step->batch.addresses[position];
            uint64_t distance = address ? distance_of(work, address, block->accesses[j].size) : 0;
            if (replay_takes_access(step, position))
                count_access(work, step->hits[position], distance,
                             now + block->accesses[j].instruction);
        }
        now += block->instruction_count;
    }
}

static void follow_event(void *context, const trace_event *event, const variables_block *block)
{
    reuse_pass *work = context;
    if (event->kind != TRACE_FREE || !block)
        return;
    array_extend(&work->lives, (size_t)block->variable + 1);
    work->lives.items[block->variable].freed++;
    work->lives.items[block->variable].life_sum += (double)(event->instructions - block->born);
}

static void end_process(void *context, const replay_process *process)
{
    (void)process;
    reuse_pass *work = context;
    distance_meter_free(work->meter);
    array_each(open, &work->rows) {
        if (open->is_used &&
            open->last_use - open->first_use >= open->row->last_use - open->row->first_use) {
            open->row->first_use = open->first_use;
            open->row->last_use = open->last_use;
        }
        open->is_used = false;
    }
}

static void finish_row(const reuse_pass *work, reuse_row *row)
{
    if (row->variable->index < work->lives.count) {
        row->freed_blocks = work->lives.items[row->variable->index].freed;
        row->block_life_sum = work->lives.items[row->variable->index].life_sum;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const reuse_row *a = *(reuse_row *const *)left, *b = *(reuse_row *const *)right;
    return COMPARE(b->accesses, a->accesses) ?: COMPARE(a->first_use, b->first_use);
}

bool reuse_build(reuse_profile *result, replay_source *source, uint32_t line, bool by_field,
                 failure *why)
{
    *result = (reuse_profile){.line = line};
    reuse_pass work = {result, source->data, by_field, .line_bits = (unsigned)__builtin_ctz(line)};
    replay_visitor visitor = {
        .begin = begin_process, .step = measure_step, .event = follow_event, .end = end_process};
    bool built = replay_run(source, &visitor, &work, why);
    array_each(row, &result->rows)
        finish_row(&work, *row);
    array_sort(&result->rows, compare_rows);
    array_free(&work.rows);
    array_free(&work.lives);
    return built;
}

void reuse_free(reuse_profile *result)
{
    array_each(row, &result->rows)
        free(*row);
    array_free(&result->rows);
}

uint64_t reuse_misses(const reuse_row *row, uint64_t lines)
{
    uint64_t misses = row->cold;
    for (unsigned i = duration_bucket(lines); i < REUSE_BUCKETS; i++)
        misses += row->buckets[i];
    return misses;
}

double reuse_quantile(const reuse_row *row, double share)
{
    double rank = ceil(share * (double)(row->accesses - row->cold));
    for (unsigned i = 0; rank > 0 && i < REUSE_BUCKETS; i++)
        if ((rank -= (double)row->buckets[i]) <= 0)
            return (double)reuse_bucket_start(i);
    return NAN;
}
