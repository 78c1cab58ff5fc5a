#include "agent/thread.h"

#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/process.h"
#include "agent/sample/totals.h"
#include "agent/signals/handler.h"
#include "agent/signals/masks.h"
#include "agent/signals/signal_stack.h"
#include "agent/store/store.h"
#include "capture/writer/part_start.h"

_Thread_local thread_state *current_thread;

/* Each state has a stack just below it, for signal handlers. The program's own may run there too,
 * so it is roomy; only the pages that are used take memory. */
static size_t stack_size;

static thread_state *_Atomic all_threads;
static _Atomic uint32_t thread_count;
static pthread_key_t ending_key;

static thread_state *allocate_state(void)
{
    size_t guard = (size_t)getpagesize(), size = guard + stack_size + sizeof(thread_state);
    char *memory = system_allocate(size);
    if (!memory)
        return NULL;
    sys(mprotect, memory, guard, PROT_NONE);
    return (thread_state *)(memory + guard + stack_size);
}

thread_state *thread_reserve(void)
{
    for (thread_state *thread = all_threads; thread; thread = thread->next)
        if (thread->status == THREAD_FREE &&
            atomic_compare_exchange_strong(&thread->status, &(thread_status){THREAD_FREE},
                                           THREAD_RESERVED))
            return thread;

    thread_state *thread = allocate_state();
    if (!thread)
        return NULL;
    thread->log = thread->markers.log = writer_new_log(&process_writer);
    thread->status = THREAD_RESERVED;
    thread->next = all_threads;
    while (!atomic_compare_exchange_weak(&all_threads, &thread->next, thread))
        continue;
    return thread;
}

void thread_release(thread_state *thread)
{
    thread->status = THREAD_FREE;
}

void thread_keep_up(thread_state *thread, uint64_t now_ns)
{
    if (!totals_start_part(&thread->log, now_ns))
        return;
    const interval_counters *counters = &thread->counters;
    part_start_thread(&thread->log, counters->thread.tid, counters->name, sizeof counters->name);
    markers_log_open_phases(&thread->markers, &thread->log, now_ns);
}

void thread_begin(thread_state *thread, signal_mask blocked)
{
    counted_thread counted = {(pid_t)sys(gettid), thread_count++, &thread->log, &thread->source,
                              &thread->hardware};
    log_set_thread(&thread->log, counted.number);
    totals_start_part(&thread->log, process_now());
    markers_begin_thread(&thread->markers, counted.number, counted.tid);
    counters_prepare(&thread->counters, counted);
    source_start(&thread->source, blocked);
    counters_begin(&thread->counters);
    thread->status = THREAD_RUNNING;
    source_leave_taken_signals(&thread->source); /* Other threads could not see it until now. */
}

void thread_attach(thread_state *thread, const void *stack_top)
{
    signal_mask mask = system_block_signals();
    masks_hidden = thread->hidden_mask;
    mask = masks_believed(mask);
    handler_retake_reserved();
    if (process_is_recording() && !process_is_over(process_now()) &&
        pthread_setspecific(ending_key, thread) == 0) {
        thread->destructor_rounds = 0;
        thread->bounds = walk_bounds_from(stack_top);
        thread->markers.depth = thread->markers.phase = 0;
        mask = masks_accept(mask);
        signal_stack_attach((stack_t){.ss_sp = (char *)thread - stack_size, .ss_size = stack_size});
        current_thread = thread;
        thread_begin(thread, mask);
    } else {
        thread_release(thread);
    }
    system_restore_signals(mask);
}

static void detach(void *state)
{
    thread_state *thread = state;
    if (process.retired)
        return;
    /* Wait for the last round but one, so that the program's own destructors are sampled. The last
     * belongs to the sanitizers. */
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1 &&
        pthread_setspecific(ending_key, thread) == 0)
        return;

    signal_mask mask = system_block_signals();
    bool is_recording = process_is_recording();
    if (is_recording) {
        markers_end_thread(&thread->markers);
        thread_keep_up(thread, process_now());
        counters_end(&thread->counters);
    }
    if (is_recording || (process.has_stopped && process_is_current())) {
        counters_close(&thread->counters);
        source_stop(&thread->source);
        hardware_stop(&thread->hardware);
    }
    current_thread = NULL;
    signal_stack_detach();
    thread_release(thread);
    system_restore_signals(mask);
}

bool threads_start(void)
{
    /* Less than a huge page, and much less where address space is rationed. */
    struct rlimit space = {0}, data = {0};
    sys(prlimit64, 0, RLIMIT_AS, NULL, &space);
    sys(prlimit64, 0, RLIMIT_DATA, NULL, &data);
    bool is_rationed = space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
    stack_size = is_rationed ? 128 * 1024 : 1536 * 1024;
    return pthread_key_create(&ending_key, detach) == 0;
}

void threads_log_all(void)
{
    thread_state *self = current_thread;
    record_log spare = writer_new_log(&process_writer), *log = self ? &self->log : &spare;
    if (self)
        thread_keep_up(self, process_now());
    else
        totals_start_part(log, process_now());
    /* What a thread used before the stretch that is kept must not be dated now. */
    for (thread_state *thread = all_threads; thread; thread = thread->next)
        if (thread != self && thread->status == THREAD_RUNNING &&
            thread->log.part + PARTS_PER_STRETCH >= log->part)
            counters_log_other(&thread->counters, log);
    if (self) {
        log_set_thread(log, self->counters.thread.number);
        counters_log(&self->counters, process_now(), true);
    }
    log_release(&spare);
}

void threads_stop_all(void)
{
    for (thread_state *thread = all_threads; thread; thread = thread->next)
        if (thread->status == THREAD_RUNNING)
            source_silence(&thread->source);
}

void threads_leave_taken_signals(void)
{
    for (thread_state *thread = all_threads; thread; thread = thread->next)
        if (thread->status == THREAD_RUNNING)
            source_leave_taken_signals(&thread->source);
}

bool threads_have_timer(int id)
{
    for (thread_state *thread = all_threads; thread; thread = thread->next)
        if (ticks_have_timer(&thread->source.ticks, id))
            return true;
    return false;
}

void threads_forget(void)
{
    thread_count = 0;
    for (thread_state *thread = all_threads; thread; thread = thread->next) {
        source_forget(&thread->source);
        hardware_forget(&thread->hardware);
        counters_close(&thread->counters);
        thread->log = thread->markers.log = writer_new_log(&process_writer);
        thread->status = thread == current_thread ? THREAD_RESERVED : THREAD_FREE;
    }
}

bool threads_have_others(void)
{
    for (thread_state *thread = all_threads; thread; thread = thread->next)
        if (thread != current_thread && thread->status != THREAD_FREE)
            return true;
    return false;
}
