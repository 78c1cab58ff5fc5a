/* The views of why threads waited: reasons with their files, and locks with their holders. */
#include <string.h>

#include "analysis/profile/builder.h"
#include "analysis/profile/trimmed_stacks.h"
#include "analysis/profile/wait_objects.h"
#include "analysis/recording/waits/stream.h"
#include "base/macros.h"
#include "base/map.h"

/* The part of a row that went to one file, or to one function of a holder. */
typedef struct {
    uint32_t row;
    profile_call call;
} row_part;

/* One look at a thread that waited for a lock, and the thread that held it. */
typedef struct {
    uint32_t holder, row;
    uint64_t time_ns;
    double cost;
} held_wait;

typedef struct {
    builder *build;
    map objects; /* By process and number. */
    map rows, part_indices;
    ARRAY(row_part) parts;
    ARRAY(held_wait) held;
} wait_view;

static wait_view view_open(builder *build)
{
    return (wait_view){build, .objects = wait_objects_index(build->run)};
}

/* Equal names must be equal pointers. */
static void add_part(wait_view *view, uint32_t row, const char *name, double cost)
{
    uint32_t index = map_intern(&view->part_indices, row, (uintptr_t)name, view->parts.count);
    if (index == view->parts.count)
        array_push(&view->parts, (row_part){row, {name, 0}});
    view->parts.items[index].call.cost += cost;
}

static int compare_parts(const void *left, const void *right)
{
    const row_part *a = left, *b = right;
    return COMPARE(a->row, b->row)
               ?: COMPARE(b->call.cost, a->call.cost) ?: strcmp(a->call.name, b->call.name);
}

static void view_close(wait_view *view)
{
    profile *result = view->build->result;
    array_sort(&view->parts, compare_parts);
    profile_call *next = arena_allocate(&result->memory, view->parts.count + 1, sizeof *next);
    array_each(part, &view->parts) {
        profile_row *row = &result->rows.items[part->row];
        row->calls = row->calls ?: next;
        row->call_count++;
        *next++ = part->call;
    }
    array_each(row, &result->rows)
        row->total = row->self;
    map_free(&view->objects);
    map_free(&view->rows);
    map_free(&view->part_indices);
    array_free(&view->parts);
    array_free(&view->held);
}

static const recording_wait_object *object_of(const wait_view *view, const recording_thread *thread,
                                              const recording_sample *sample)
{
    return wait_objects_find(&view->objects, view->build->run, thread, sample);
}

void view_reasons(builder *build)
{
    profile *result = build->result;
    wait_view view = view_open(build);
    selection_each(thread, sample, &build->chosen, build->run) {
        const char *name = sample->stream == STREAM_WAIT
                               ? wait_reason_name(wait_detail_of(sample).reason)
                               : "(running)";
        uint32_t row = map_intern(&view.rows, 0, (uintptr_t)name, result->rows.count);
        if (row == result->rows.count)
            builder_add_row(build, name);
        cost_add_sample(&result->rows.items[row].self, sample);
        const recording_wait_object *object = object_of(&view, thread, sample);
        if (object && object->path)
            add_part(&view, row, object->path, sample->cost);
    }
    view_close(&view);
    builder_add_counted_rows(build, &result->unsampled, 0);
}

static void add_lock_row(builder *build, const recording_wait_object *lock)
{
    arena *memory = &build->result->memory;
    profile_row *row = builder_add_row(build, lock ? wait_objects_name(build->names, lock, memory)
                                                   : "(unknown lock)");
    if (lock && lock->lock.module != RECORDING_NONE)
        row->module = symbols_module_name(code_names_module(build->names, lock->lock.module));
}

/* A variable or a file has one row for all processes. */
static uint32_t lock_row(wait_view *view, const recording_wait_object *lock)
{
    enum { BY_PATH = RECORDING_NONE - 1, BY_OBJECT };
    uint32_t count = view->build->result->rows.count;
    uint32_t row = lock && lock->path
                       ? map_intern(&view->rows, BY_PATH, (uintptr_t)lock->path, count)
                   : lock && lock->lock.module != RECORDING_NONE
                       ? map_intern(&view->rows, lock->lock.module, lock->lock.address, count)
                       : map_intern(&view->rows, BY_OBJECT, (uintptr_t)lock, count);
    if (row == count)
        add_lock_row(view->build, lock);
    return row;
}

static int compare_held(const void *left, const void *right)
{
    const held_wait *a = left, *b = right;
    return COMPARE(a->holder, b->holder) ?: COMPARE(a->time_ns, b->time_ns);
}

static const char *function_of(code_names *own, uint32_t stack)
{
    const symbols_function *function =
        code_names_location(own, own->run->frames.items[stack].location)->frames->function;
    code_names *whole = trimmed_stacks_whole(own);
    if (function->is_stand_in)
        function =
            code_names_location(whole, whole->run->frames.items[stack].location)->frames->function;
    return function->name;
}

/* Gives each of one holder's waits to its sample that is nearest in time. A holder that waits for a
 * CPU is where it last ran. Returns the first wait of another holder. */
static const held_wait *follow_holder(wait_view *view, code_names *own, const recording_cost *cost,
                                      const held_wait *next)
{
    const held_wait *end = next;
    while (end < view->held.items + view->held.count && end->holder == next->holder)
        end++;
    recording_sample last = {.stack = RECORDING_NONE};
    cost_each_sample(sample, cost, &view->build->run->threads.items[next->holder], 0) {
        if (sample->stream == STREAM_WAIT && wait_detail_of(sample).reason == WAIT_CPU)
            continue;
        for (; next < end && next->time_ns <= sample->time_ns; next++) {
            bool is_nearer = last.stack == RECORDING_NONE ||
                             sample->time_ns - next->time_ns < next->time_ns - last.time_ns;
            add_part(view, next->row, function_of(own, is_nearer ? sample->stack : last.stack),
                     next->cost);
        }
        last = *sample;
    }
    for (; next < end && last.stack != RECORDING_NONE; next++)
        add_part(view, next->row, function_of(own, last.stack), next->cost);
    return end;
}

static void add_holders(wait_view *view)
{
    const recording *run = view->build->run;
    failure no_cpu_time;
    const recording_cost *cost =
        cost_of(run, COST_WALL, &no_cpu_time) ?: cost_of(run, COST_WAIT, &no_cpu_time);
    code_names own = *view->build->names;
    if (!view->build->names->trimmed)
        trimmed_stacks_apply(&own, &(frame_rules){.own = true});
    array_sort(&view->held, compare_held);
    for (const held_wait *next = view->held.items; next < view->held.items + view->held.count;)
        next = follow_holder(view, &own, cost, next);
    if (!view->build->names->trimmed)
        trimmed_stacks_undo(&own);
}

/* Its total is that of the waits for locks alone. */
void view_locks(builder *build)
{
    const recording *run = build->run;
    profile *result = build->result;
    recording_cost *cost = arena_clone(&result->memory, result->cost, 1, sizeof *cost);
    cost->meaning = "waiting for locks";
    result->cost = cost;
    result->total = (profile_cost){0};
    result->unsampled = (unsampled_costs){0};

    wait_view view = view_open(build);
    map tids = {0};
    array_each(thread, &run->threads)
        map_intern(&tids, thread->process, (uint32_t)thread->tid, thread - run->threads.items);
    selection_each(thread, sample, &build->chosen, run) {
        wait_detail detail = wait_detail_of(sample);
        if (sample->stream != STREAM_WAIT || detail.reason != WAIT_LOCK)
            continue;
        uint32_t row = lock_row(&view, object_of(&view, thread, sample));
        cost_add_sample(&result->rows.items[row].self, sample);
        cost_add_sample(&result->total, sample);
        uint32_t holder =
            detail.holder ? map_get(&tids, thread->process, detail.holder) : MAP_ABSENT;
        if (holder != MAP_ABSENT)
            array_push(&view.held, (held_wait){holder, row, sample->time_ns, sample->cost});
    }
    map_free(&tids);
    if (view.held.count)
        add_holders(&view);
    view_close(&view);
}
