/* Comes to probe() in many ways. Each time it writes to `mark`, and prints the frames that the
 * DWARF unwinder finds, innermost first. The first line is the address of `mark`. */
#include <pthread.h>
#include <sect.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "workload.h"

enum { MAX_FRAMES = 64, STACK_BYTES = 1 << 17 };

struct backtrace {
    int count;
    unsigned long cfa[MAX_FRAMES], caller[MAX_FRAMES];
};

static volatile int mark;
static bool pauses;
static sigjmp_buf landing;
static ucontext_t scheduler, coroutines[2];

/* A trace has one frame for a signal, where the unwinder has two. */
static _Unwind_Reason_Code add_frame(_Unwind_Context *context, void *argument)
{
    backtrace *found = static_cast<backtrace *>(argument);
    int was_interrupted;
    unsigned long address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (was_interrupted) {
        found->caller[found->count - 1] = address;
    } else if (address) {
        found->cfa[found->count] = _Unwind_GetCFA(context);
        found->caller[found->count++] = address;
    }
    return found->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

DISTINCT static void probe(const char *label, int uncalled_frames = 0)
{
    if (pauses)
        sect_resume();
    mark = 1;
    if (pauses)
        sect_pause();
    backtrace found = {};
    _Unwind_Backtrace(add_frame, &found);
    for (int i = 1; i < found.count - uncalled_frames; i++)
        printf("%lx:%lx ", found.cfa[i], found.caller[i]);
    printf("# %s\n", label);
    fflush(stdout);
}

DISTINCT static void descend(int depth, void (*at_bottom)())
{
    volatile char *room = static_cast<char *>(__builtin_alloca(16 * depth + 1));
    room[0] = 0;
    if (depth)
        descend(depth - 1, at_bottom);
    else
        at_bottom();
    room[0] = 1;
}

DISTINCT static void jump_out()
{
    probe("before a jump");
    siglongjmp(landing, 1);
}

static void on_signal(int number)
{
    if (number == SIGUSR2)
        descend(2, jump_out);
    probe("in a handler");
}

DISTINCT static void leave_by_jumps()
{
    if (!sigsetjmp(landing, true))
        descend(3, jump_out);
    probe("after longjmp");
    try {
        descend(4, [] { throw 1; });
    } catch (int) {
        probe("in a catch");
    }
}

/* The signal stack lies above the frames that the signals interrupt. */
DISTINCT static void take_signals()
{
    char room[STACK_BYTES];
    stack_t alternate = {room, 0, sizeof room};
    CHECK(sigaltstack(&alternate, nullptr) == 0);
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        struct sigaction action = {};
        action.sa_handler = on_signal;
        action.sa_flags = flags;
        sigaction(SIGUSR1, &action, nullptr);
        sigaction(SIGUSR2, &action, nullptr);
        descend(1, [] {
            raise(SIGUSR1);
            probe("after a handler");
        });
        if (!sigsetjmp(landing, true))
            descend(2, [] { raise(SIGUSR2); });
        probe("after leaving a handler");
    }
}

DISTINCT static void yield_twice(int which)
{
    for (volatile int round = 0; round < 2; round = round + 1) {
        probe("in a coroutine", 1);
        swapcontext(&coroutines[which], &scheduler);
    }
}

DISTINCT static void run_coroutine(int which)
{
    yield_twice(which);
}

DISTINCT static void make_coroutine(int which, void *stack)
{
    getcontext(&coroutines[which]);
    coroutines[which].uc_stack = {stack, 0, STACK_BYTES};
    coroutines[which].uc_link = &scheduler;
    makecontext(&coroutines[which], reinterpret_cast<void (*)()>(run_coroutine), 1, which);
}

DISTINCT static void switch_stacks()
{
    static char outside[STACK_BYTES];
    char inside[STACK_BYTES];
    make_coroutine(0, outside);
    make_coroutine(1, inside);
    for (volatile int turn = 0; turn < 6; turn = turn + 1) {
        swapcontext(&scheduler, &coroutines[turn % 2]);
        probe("between coroutines");
    }
}

DISTINCT static void *in_thread(void *)
{
    descend(2, [] { probe("in a thread"); });
    return nullptr;
}

DISTINCT static void fork_and_probe()
{
    if (fork() == 0) {
        probe("in a child");
        _exit(0);
    }
    wait(nullptr);
}

int main(int argc, char **)
{
    pauses = argc > 1;
    printf("%p\n", const_cast<int *>(&mark));
    descend(20, [] { probe("deep"); });
    descend(1, leave_by_jumps);
    descend(1, take_signals);
    descend(1, switch_stacks);
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, in_thread, nullptr) == 0);
    pthread_join(thread, nullptr);
    descend(3, fork_and_probe);
    return 0;
}
