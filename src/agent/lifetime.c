#include "agent/lifetime.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "agent/ending.h"
#include "agent/guest/console.h"
#include "agent/guest/environment.h"
#include "agent/guest/libc.h"
#include "agent/heap.h"
#include "agent/outside.h"
#include "agent/process.h"
#include "agent/sample/sampler.h"
#include "agent/sample/sections.h"
#include "agent/sample/totals.h"
#include "agent/setup.h"
#include "agent/signals/actions.h"
#include "agent/signals/handler.h"
#include "agent/signals/masks.h"
#include "agent/signals/ownership.h"
#include "agent/signals/resend.h"
#include "agent/signals/signal_stack.h"
#include "agent/store/store.h"
#include "agent/summary.h"
#include "agent/thread.h"
#include "base/units.h"

/* What runs the destructors of C++ thread-locals, which exit() does before all else. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;

/* Kept for forked children, since a program may overwrite its arguments and environment. */
static process_header header;
static bool watches_forks;
static _Atomic bool reported, retiring;
static _Thread_local bool finishes_after_fork;

static bool open_recording(void)
{
    setup_stamp(&header);
    if (process_is_over(0))
        return false;
    int error = -store_create(&header);
    if (error) {
        /* Other failures leave an empty file for the report to tell of, or nowhere to report. */
        if (process_is_reporter() || error == EACCES)
            console_say("cannot write to ", process.run.directory, " (", strerrordesc_np(error),
                        "), so ", header.program, " is not profiled");
        return false;
    }
    if (!sections_start()) {
        if (process_note(NOTE_NO_SOURCE))
            console_say("out of memory or space, so ", header.program, " is not profiled");
        return false;
    }
    if (process.paused)
        process_note(NOTE_WAS_PAUSED);
    if (modules_is_go((void *)getauxval(AT_ENTRY)))
        process_note(NOTE_HIDDEN_EXIT);
    totals_disown_children();
    totals_update(0);
    *process.recording = true;
    return true;
}

static void report_once(void)
{
    if (process_is_reporter() && !atomic_exchange(&reported, true)) {
        summary_write();
        totals_disown_children();
    }
}

static void wait_for_retirement(void)
{
    while (retiring && !process.retired && process_is_current())
        sys(nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
}

/* A thread that comes to end the process while another ends the recording would, without us, have
 * been too late. It must not get to choose the exit status; but nor may it wait for ever, since the
 * other's destructors may be waiting for it. */
static void give_way(void)
{
    struct timespec grace = {.tv_sec = 1};
    while (process.reporting)
        sys(nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    while (sys(nanosleep, &grace, &grace) == -EINTR)
        continue;
}

static bool is_ours_to_end(void)
{
    bool was_recording = process_is_recording(); /* That ends only once `reporting` is set. */
    atomic_thread_fence(memory_order_acquire);
    if (process.reporting && !retiring && process_is_current())
        give_way();
    bool is_ours = was_recording && process_is_recording() && process_is_current();
    wait_for_retirement();
    return is_ours && !process.retired;
}

static void log_exit_and_report(bool is_final)
{
    signal_mask mask = system_block_signals();
    while (atomic_exchange(&process.reporting, true))
        give_way();
    if (is_final ? atomic_exchange(process.recording, false) : process_is_recording()) {
        if (current_thread)
            markers_end_thread(&current_thread->markers);
        ending_log(ENDING_EXIT);
        report_once();
        if (!is_final)
            ending_set(ENDING_NONE); /* A destructor may yet crash. */
    }
    process.reporting = false;
    system_restore_signals(mask);
}

/* 'sect observe' reports when the duration is over, but it may be absent, or not yet done. */
static void report_if_stopped(void)
{
    if (!process.has_stopped || process.retired || !process_is_current())
        return;
    signal_mask mask = system_block_signals();
    report_once();
    system_restore_signals(mask);
}

void lifetime_finish(void)
{
    if (is_ours_to_end())
        log_exit_and_report(true);
    report_if_stopped();
}

void lifetime_exit(int status)
{
    if (is_ours_to_end()) {
        if ((uint8_t)status && !process_is_over(process_now()))
            process_note(NOTE_FAILED);
        log_exit_and_report(true);
    }
    report_if_stopped();
}

static void flush_before_summary(void)
{
    if (process_is_recording() && process_is_reporter() && !process.settings.quiet &&
        process_is_current())
        console_flush_stdout();
}

/* Writing the report takes a while. After the destructors, that would give the other threads time
 * to trip over what has been destroyed. So while there are any, the report comes first. */
void lifetime_begin_exit(void)
{
    if (!is_ours_to_end() || !process_is_reporter())
        return;
    console_keep_to_the_end();
    if (!threads_have_others())
        return;
    flush_before_summary();
    log_exit_and_report(false);
}

void lifetime_retire(void)
{
    if (!is_ours_to_end()) {
        process.retired = process_is_current();
        return;
    }
    signal_mask mask = system_block_signals();
    if (atomic_exchange(&retiring, true)) {
        wait_for_retirement();
    } else {
        *process.recording = false;
        if (process_note(NOTE_SANDBOXED))
            console_say(
                "the recording ends here: the program's sandbox or tracer forbids sampling");
        ending_log(ENDING_NONE);
        threads_stop_all();
        process.reporting = true;
        report_once();
        process.reporting = false;
        process.retired = true;
    }
    system_restore_signals(mask);
}

exec_state lifetime_before_exec(void)
{
    if (!ownership_borrowed() || process.retired)
        return (exec_state){0};
    bool is_ours = is_ours_to_end();
    exec_state state = {.has_mask = true, .mask = system_block_signals()};
    if (is_ours) {
        ending_log(ENDING_EXEC);
        state.stopped = current_thread;
    }
    if (process.has_stopped && process_is_current())
        state.stopped = current_thread;
    if (state.stopped) { /* The next program must not find a signal of ours waiting. */
        source_stop(&current_thread->source);
        system_change_mask(SIG_UNBLOCK, ownership_free() | RESERVED_BIT);
    }
    actions_hand_down(true);
    system_restore_signals(masks_believed(state.mask));
    return state;
}

void lifetime_after_exec(exec_state state)
{
    if (!state.has_mask || process.retired)
        return;
    system_block_signals();
    actions_hand_down(false);
    if (is_ours_to_end()) {
        ending_set(ENDING_NONE);
        if (state.stopped)
            source_start(&current_thread->source, state.mask);
    }
    system_restore_signals(state.mask);
}

void lifetime_finish_after_fork(bool finish)
{
    finishes_after_fork = finish;
}

static void after_fork_in_parent(void)
{
    if (finishes_after_fork)
        lifetime_finish();
}

static void after_fork_in_child(void)
{
    process.retired = process.retired || retiring;
    if (process.retired)
        return;
    signal_mask mask = system_block_signals();
    *process.recording = process.reporting = process.has_stopped = false;
    process.pid = (pid_t)sys(getpid);
    process.run.reporter = 0;
    actions_unlock();
    resend_forget();
    console_release();
    store_forget();
    totals_forget();
    markers_forget();
    threads_forget();

    header.flags |= PROCESS_FORKED;
    thread_state *thread = current_thread;
    if (open_recording() && thread)
        thread_begin(thread, mask);
    heap_after_fork();
    system_restore_signals(mask);
}

#if __GLIBC_PREREQ(2, 34)
pid_t lifetime_fork_without_handlers(void)
{
    if (!watches_forks)
        return NEXT(_Fork)();
    pid_t child = NEXT(_Fork)();
    int error = errno;
    if (child)
        after_fork_in_parent();
    else
        after_fork_in_child();
    errno = error;
    return child;
}
#endif

static void on_exit_handler(int status, void *argument)
{
    (void)argument;
    flush_before_summary();
    lifetime_exit(status);
}

static void on_main_thread_exit(void *argument)
{
    (void)argument;
    lifetime_begin_exit();
}

/* The C library aborts if it has no memory for a destructor, so leave it some that is free. */
static bool can_add_destructor(void)
{
    void *volatile entry = calloc(4, sizeof(void *));
    bool has_memory = entry;
    free(entry);
    return has_memory;
}

static void watch_endings(void)
{
    watches_forks = pthread_atfork(NULL, after_fork_in_parent, after_fork_in_child) == 0;
    /* Registered before the loader's own handler, this runs after every destructor. */
    on_exit(on_exit_handler, NULL);
    at_quick_exit(lifetime_finish);
    if (process_is_reporter() && can_add_destructor())
        __cxa_thread_atexit_impl(on_main_thread_exit, NULL, &__dso_handle);
}

static bool allocate_recording_flag(void)
{
    _Atomic bool *flag = system_allocate(sizeof *flag);
    if (!flag)
        return false;
    sys(madvise, flag, sizeof *flag, MADV_WIPEONFORK);
    process.recording = flag;
    return true;
}

static void on_signals_taken(void)
{
    actions_refresh();
    if (process_is_recording())
        threads_leave_taken_signals();
}

static void borrow_signals(void)
{
    signal_mask mask = system_block_signals();
    bool may_trap = process.kernel.trap_is_safe && process.settings.traps;
    handler_start(
        &(signal_users){source_raised, sampler_on_signal, store_absorb_fault, sampler_hold_off});
    signal_stack_start(actions_refresh);
    ownership_start(URGENT_BIT | BUS_BIT | (may_trap ? TRAP_BIT : 0), on_signals_taken);
    actions_start();
    system_restore_signals(mask);
}

/* What the C library calls for us as we start, which is again after each exec: in realpath(), in
 * malloc(), and to claim a directory. */
static void list_library_calls(void)
{
#ifdef SYS_readlink
    system_list_call(readlink);
    system_list_call(mkdir);
#endif
    system_list_call(readlinkat);
    system_list_call(mkdirat);
    system_list_call(getcwd);
    system_list_call(brk);
    system_list_call(getrandom);
    system_list_call(geteuid);
    system_list_call(getdents64);
}

static void start(void)
{
    list_library_calls();
    libc_resolve();
    const char *inherited_run = environment_get(RUN_VARIABLE);
    if (getauxval(AT_SECURE) || !setup_from_environment(&header))
        return;
    const char *sect_path = process_is_reporter() ? summary_prepare() : NULL;
    /* After an exec, the run and its observer go on. */
    if (sect_path && environment_get(RUN_VARIABLE) != inherited_run)
        outside_start_observer(sect_path);
    modules_start();

    thread_state *thread = threads_start() ? thread_reserve() : NULL;
    if (!thread || !walk_start() || !allocate_recording_flag()) {
        console_say("out of memory, so ", header.program, " is not profiled");
        return;
    }
    if (!open_recording())
        return;
    borrow_signals();
    watch_endings();
    thread_attach(thread,
                  sys(gettid) == process.pid ? environment_stack_top() : (void *)pthread_self());
    heap_start();
}

__attribute__((constructor)) void lifetime_start(void)
{
    static _Atomic bool started;
    if (started || atomic_exchange(&started, true))
        return;
    int error = errno;
    start();
    errno = error;
}

/* For libsect-heap.so, when a constructor that runs before ours allocates much. */
EXPORTED void sect_agent_start(void);

void sect_agent_start(void)
{
    lifetime_start();
}
