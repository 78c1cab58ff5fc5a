#include "observer/watched_thread.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"
#include "capture/writer/part_start.h"

/* A long wait is written this often, for those who read the recording as it grows. */
#define LONGEST_SPAN_NS NS_PER_SECOND
/* Waiting for a CPU is written this often, which tells its phase well enough. */
#define QUEUE_SPAN_NS (20 * NS_PER_MS)
/* After this long in one wait, we no longer ask whether a thread that has not run is still blocked.
 * That halves the cost of idle threads, and takes one wait for a CPU as part of the long wait. */
#define IDLE_NS NS_PER_SECOND

/* A recording that keeps only the latest stretch is read as it grows, and has bounded size. So it
 * gets a long wait after this many looks, which at the usual rate is a tenth of a second. */
enum { LOOKS_PER_KEPT_SPAN = 20 };

enum { MAX_KNOWN_STACKS = 1 << 14 }; /* Far more than a program has places to wait in. */

static const wait_place queue_place = {NODE_WHOLE, ADDRESS_OF_CPU_WAIT, WAIT_CPU, 0, 0};

static uint64_t now_in(const look_context *with)
{
    return clock_now_ns(CLOCK_MONOTONIC) - with->remote.start_ns;
}

void watched_thread_begin(watched_thread *thread, look_context *with, uint32_t number,
                          uint64_t absent_ns, const char *name)
{
    thread->looked_ns = thread->blocked_ns = absent_ns;
    record_log *log = &thread->log;
    *log = writer_new_log(&with->remote.file->out);
    remote_file_begin_thread(log, number, thread->tid, absent_ns);
    remote_file_name_thread(log, name);
}

static void write_span(watched_thread *thread, const wait_place *place, wait_span *span)
{
    if (span->looks)
        wait_file_add(&thread->log, place, span);
    *span = (wait_span){0};
}

void watched_thread_start_part(watched_thread *thread, look_context *with, uint64_t now_ns,
                               const char *name)
{
    write_span(thread, &thread->place, &thread->same_wait);
    write_span(thread, &queue_place, &thread->queue);
    part_start(&with->remote.file->out, &thread->log, now_ns);
    part_start_thread(&thread->log, thread->tid, name, THREAD_NAME_SIZE);
    thread->place_is_old = true;
}

static void extend_span(wait_span *span, uint64_t start_ns, uint64_t end_ns, uint64_t cost_ns)
{
    *span = (wait_span){span->looks ? span->start_ns : start_ns, end_ns, span->cost_ns + cost_ns,
                        span->looks + 1, false};
}

static void go_on_waiting(watched_thread *thread, look_context *with, uint64_t now_ns)
{
    pid_t holder = thread->owner_word ? reason_read_holder(&with->process, thread->owner_word) : 0;
    wait_span *span = &thread->same_wait;
    if (holder != thread->place.holder || now_ns - span->start_ns >= LONGEST_SPAN_NS ||
        span->looks == (thread->log.file->parts.length_ns ? LOOKS_PER_KEPT_SPAN : WAIT_MAX_LOOKS))
        write_span(thread, &thread->place, span);
    thread->place.holder = holder;
    extend_span(span, thread->looked_ns, now_ns, now_ns - thread->looked_ns);
    thread->blocked_ns = now_ns;
}

/* The scheduler adds a wait for a CPU to its total as that wait ends, so it may have begun before
 * the last look. */
static void count_queueing(watched_thread *thread, const thread_times *times, uint64_t now_ns)
{
    wait_span *span = &thread->queue;
    if (thread->has_queue_total && times->queued_ns > thread->queued_ns)
        extend_span(span, thread->looked_ns, now_ns, times->queued_ns - thread->queued_ns);
    thread->has_queue_total = true;
    thread->queued_ns = times->queued_ns;
    span->end_ns = now_ns;
    span->start_ns = MIN(span->start_ns, now_ns - MIN(span->cost_ns, now_ns));
    if (now_ns - span->start_ns >= QUEUE_SPAN_NS)
        write_span(thread, &queue_place, span);
}

static uint32_t object_of(watched_thread *thread, look_context *with, const wait_cause *cause,
                          uint64_t now_ns)
{
    if (!cause->lock && !*cause->file)
        return 0;
    const remote_module *in = remote_modules_known(&with->remote.modules, cause->lock);
    bool is_static = in && module_table_is_logged(with->remote.modules.numbers, in->loaded.id);
    frame lock = is_static ? frame_in(&in->loaded, cause->lock) : frame_make(0, cause->lock);
    return wait_file_object(&with->objects, &thread->log, now_ns, lock, cause->file);
}

/* Since the last look that found it blocked. */
static uint64_t slept_ns(const watched_thread *thread, const thread_times *times, uint64_t now_ns)
{
    const thread_times *before = &thread->blocked_times;
    uint64_t awake_ns = times->ran_ns - before->ran_ns + times->queued_ns - before->queued_ns;
    uint64_t passed_ns = now_ns - thread->blocked_ns;
    return passed_ns - MIN(awake_ns, passed_ns);
}

/* A stack that was copied as its thread woke may be torn. To drop them all would count against
 * short waits, so we take one that has been seen for certain before. */
static bool is_believable(look_context *with, const call_stack *stack, bool stood_still)
{
    uint64_t hash = hash_bytes(stack->frames, stack->depth * sizeof *stack->frames);
    if (stood_still && with->known_stacks.count < MAX_KNOWN_STACKS)
        map_intern(&with->known_stacks, 0, hash, 0);
    return stood_still || map_get(&with->known_stacks, 0, hash) != MAP_ABSENT;
}

/* A wait may end at any moment, so the inner frames are copied at once, in a few microseconds. The
 * outer ones change less often, and are read when the walk gets there. The copy lasts until the
 * next call. */
static thread_snapshot copy_stack(const look_context *with, const blocked_call *call)
{
    enum { PAGE_BYTES = 4096 };
    static uint8_t bytes[2 * PAGE_BYTES];
    uint64_t start = call->stack_pointer & -(uint64_t)sizeof start;
    ssize_t length =
        pread(with->process.memory, bytes, sizeof bytes - start % PAGE_BYTES, (off_t)start);
    thread_snapshot snapshot = {{.pc = call->pc, .known = 1U << REGISTER_SP},
                                {start, (uint64_t)MAX(length, 0), bytes},
                                .is_blocked = true};
    snapshot.registers.values[REGISTER_SP] = call->stack_pointer;
    return snapshot;
}

/* `times` was read before `call`, and is read again. Returns false if the wait has no stack. */
static bool begin_wait(watched_thread *thread, look_context *with, const blocked_call *call,
                       thread_times *times, uint64_t now_ns)
{
    static call_stack stack;
    static wait_cause cause;
    thread_snapshot snapshot = copy_stack(with, call);
    thread_times after;
    if (!snapshot.copy.size || !thread_files_read_times(thread->files.schedstat, &after))
        return false;
    bool stood_still = after.turns == times->turns;
    if (stood_still)
        *times = after;
    reason_find(&with->process, call, &cause);

    wait_place *place = &thread->place;
    if (!remote_stack_walk(&with->remote, &thread->log, &snapshot, &stack))
        return false;
    /* The pc is after the instruction that entered the kernel, which may be its line's last. */
    stack.frames[0] -= call->number >= 0;
    if (!is_believable(with, &stack, stood_still) ||
        !stack_table_intern_callers(&with->remote.file->out.stacks, &thread->log, &stack,
                                    &place->callers))
        return false;
    *place = (wait_place){place->callers, stack.frames[0], cause.reason,
                          object_of(thread, with, &cause, now_ns), cause.holder};
    bool is_new = !thread->is_waiting || times->turns != thread->blocked_times.turns;
    wait_span sight = {thread->looked_ns, now_ns, slept_ns(thread, times, now_ns), 1, is_new};
    thread->place_is_old = false;
    write_span(thread, place, &sight);
    thread->owner_word = cause.owner_word;
    thread->blocked_times = *times;
    thread->blocked_ns = thread->waits_since_ns = now_ns;
    return true;
}

/* Leaves out the time since the last look. */
static void skip_look(watched_thread *thread, const thread_times *times, uint64_t now_ns)
{
    write_span(thread, &thread->place, &thread->same_wait);
    write_span(thread, &queue_place, &thread->queue);
    thread->is_waiting = false;
    thread->looked_ns = thread->blocked_ns = now_ns;
    thread->blocked_times = *times;
    thread->queued_ns = times->queued_ns;
}

bool watched_thread_look(watched_thread *thread, look_context *with)
{
    uint64_t now_ns = now_in(with);
    thread_times times;
    if (!thread_files_read_times(thread->files.schedstat, &times))
        return false;
    if (with->is_paused) {
        skip_look(thread, &times, now_ns);
        return true;
    }
    bool has_run = !thread->is_waiting || times.turns != thread->blocked_times.turns;
    bool is_idle = !has_run && !thread->place_is_old && now_ns - thread->waits_since_ns >= IDLE_NS;
    blocked_call call;
    /* A kernel that keeps no totals shows no turns. */
    bool is_blocked = is_idle || (times.turns && thread_files_read_call(&thread->files, &call));
    if (is_blocked && !has_run && !thread->place_is_old) {
        go_on_waiting(thread, with, now_ns);
    } else {
        write_span(thread, &thread->place, &thread->same_wait);
        now_ns = now_in(with);
        thread->is_waiting = is_blocked && begin_wait(thread, with, &call, &times, now_ns);
    }
    count_queueing(thread, &times, now_ns);
    thread->looked_ns = now_ns;
    thread->ran_ns = times.ran_ns;
    return true;
}

void watched_thread_close(watched_thread *thread, bool has_ended)
{
    write_span(thread, &thread->place, &thread->same_wait);
    write_span(thread, &queue_place, &thread->queue);
    if (has_ended)
        log_number_array(&thread->log, RECORD_THREAD_END, thread->looked_ns, NULL, 0);
    log_release(&thread->log);
    thread_files_close(&thread->files);
}
