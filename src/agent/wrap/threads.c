/* The C library's functions that make threads. Each new thread attaches itself, and then jumps to
 * the program's routine, so that none of its stacks has a frame of ours. */
#include <dlfcn.h>

#include "agent/guest/console.h"
#include "agent/guest/libc.h"
#include "agent/lifetime.h"
#include "agent/process.h"
#include "agent/signals/handler.h"
#include "agent/signals/masks.h"
#include "agent/thread.h"

/* Also starts C11 threads: their routine's int comes back in the same register. */
static void *run_thread(void *state)
{
    thread_state *thread = state;
    void *(*routine)(void *) = thread->routine;
    void *argument = thread->argument;
    thread_attach(thread, (const void *)pthread_self()); /* glibc keeps it above the stack. */
    return routine(argument);
}

/* NULL if the thread is to run unsampled. */
static thread_state *prepare(void *(*routine)(void *), void *argument, bool inherits_mask)
{
    lifetime_start(); /* Another library's constructor may run before ours. */
    if (!process_is_recording())
        return NULL;
    thread_state *thread = thread_reserve();
    if (!thread) {
        if (process_note(NOTE_NO_SOURCE))
            console_say("out of memory, so a thread is not sampled");
        return NULL;
    }
    thread->routine = routine;
    thread->argument = argument;
    thread->hidden_mask = inherits_mask ? masks_hidden : 0;
    return thread;
}

static void finish(thread_state *thread, bool has_failed)
{
    if (thread && has_failed)
        thread_release(thread);
    if (process_is_recording())
        handler_retake_reserved();
}

EXPORTED int pthread_create(pthread_t *id, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    sigset_t mask;
    bool has_own_mask = attributes && pthread_attr_getsigmask_np(attributes, &mask) == 0;
    thread_state *thread = prepare(routine, argument, !has_own_mask);
    int error = thread ? NEXT(pthread_create)(id, attributes, run_thread, thread)
                       : NEXT(pthread_create)(id, attributes, routine, argument);
    finish(thread, error);
    return error;
}

EXPORTED int thrd_create(thrd_t *id, thrd_start_t routine, void *argument)
{
    thread_state *thread = prepare((void *(*)(void *))(void (*)(void))routine, argument, true);
    int result = thread ? NEXT(thrd_create)(id, (thrd_start_t)(void (*)(void))run_thread, thread)
                        : NEXT(thrd_create)(id, routine, argument);
    finish(thread, result != thrd_success);
    return result;
}

/* Since 2.34, glibc sets its action for RESERVED_SIGNAL as it makes the first thread. These can do
 * that without pthread_create(). None takes more than four arguments. */
#if __GLIBC_PREREQ(2, 34)
#define MAY_MAKE_THREAD(name)                                                                      \
    EXPORTED int wrap_##name(long a, long b, long c, long d) __asm__(#name);                       \
    int wrap_##name(long a, long b, long c, long d)                                                \
    {                                                                                              \
        static typeof(wrap_##name) *_Atomic next;                                                  \
        next = next ?: (typeof(wrap_##name) *)dlsym(RTLD_NEXT, #name);                             \
        int result = next(a, b, c, d);                                                             \
        finish(NULL, false);                                                                       \
        return result;                                                                             \
    }

MAY_MAKE_THREAD(timer_create)
MAY_MAKE_THREAD(mq_notify)
MAY_MAKE_THREAD(getaddrinfo_a)
MAY_MAKE_THREAD(aio_read)
MAY_MAKE_THREAD(aio_read64)
MAY_MAKE_THREAD(aio_write)
MAY_MAKE_THREAD(aio_write64)
MAY_MAKE_THREAD(lio_listio)
MAY_MAKE_THREAD(lio_listio64)
#endif
