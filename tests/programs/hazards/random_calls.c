/* usage: random_calls SEED COUNT plain|all
 *
 * Makes COUNT blocking calls under random masks, handlers and signals, and prints a line for each:
 * the plan, and what happened. The same seed always prints the same, so any difference under a
 * profiler is the profiler's doing. With "plain", it leaves SIGURG, SIGTRAP and SIGBUS alone.
 *
 * This process conducts, and its children make the calls. It sends a signal only when /proc shows
 * that all their threads sleep, and waits for the same before the next. That removes the races. */
#include <inttypes.h>
#include <sys/resource.h>

#include "random_calls/subject.h"

enum {
    STEPS_PER_PROCESS = 100,
    POLL_NS = 30000,
    PATIENCE_SECONDS = 20,
    FIRST_TIMER_DELAY_NS = 800000, /* Enough for the caller to spin, call and fall asleep. */
};

static int state_files[ROLE_COUNT], call_files[ROLE_COUNT];
static int64_t tick_ns, tick_offset_ns;

static int compare_numbers(const void *left, const void *right)
{
    return (int)(*(const int64_t *)left - *(const int64_t *)right);
}

/* Ticks come a little after the multiples of their length. The coarse clock moves at each. */
static void find_ticks(void)
{
    struct timespec length;
    clock_getres(CLOCK_MONOTONIC_COARSE, &length);
    tick_ns = length.tv_nsec;
    int64_t offsets[15];
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        int64_t coarse = now_ns(CLOCK_MONOTONIC_COARSE), before = 0, now = 0;
        for (; now_ns(CLOCK_MONOTONIC_COARSE) == coarse; now = now_ns(CLOCK_MONOTONIC))
            before = now;
        offsets[i] = (before + tick_ns / 2) % tick_ns - tick_ns / 2;
    }
    qsort(offsets, COUNT_OF(offsets), sizeof *offsets, compare_numbers);
    tick_offset_ns = offsets[COUNT_OF(offsets) / 2];
}

static int64_t choose_start(const step_plan *step)
{
    enum { PREPARATION_NS = 300000 };
    int64_t now = now_ns(CLOCK_MONOTONIC);
    if (!step->aims_at_tick)
        return now + step->lead_ns;
    return ((now + PREPARATION_NS) / tick_ns + 1) * tick_ns + tick_offset_ns - step->lead_ns;
}

static void print_plan(const step_plan *step)
{
    static const char *const senders[] = {"caller", "process", "thread", "setitimer", "timer"};
    static const char *const actions[] = {"handle", "ignore", "default"};
    printf("%s mask=%" PRIx64 " call_mask=%" PRIx64 " wanted=%" PRIx64 "%s%s", step->call->name,
           step->mask, step->call_mask, step->wanted, step->stops ? " stops" : "",
           step->times_out ? " times_out" : "");
    for (const planned_signal *signal = step->signals; signal < step->signals + step->signal_count;
         signal++)
        printf(" (%d from=%s to=%s %s%s%s%s%s mask=%" PRIx64 ")", signal->number,
               senders[signal->from], signal->to_thread ? "thread" : "process",
               actions[signal->action], signal->flags & SA_RESTART ? " RESTART" : "",
               signal->flags & SA_ONSTACK ? " ONSTACK" : "",
               signal->flags & SA_NODEFER ? " NODEFER" : "",
               signal->flags & SA_RESETHAND ? " RESETHAND" : "", signal->handler_mask);
}

static void print_details(const siginfo_t *details)
{
    int code = details->si_code;
    if (!details->si_signo)
        return;
    printf(" signo=%d code=%d", details->si_signo, code);
    if (code == SI_USER || code == SI_TKILL || code == SI_QUEUE)
        printf(" pid=%s", details->si_pid == board->pid ? "own"
                          : details->si_pid == getpid() ? "parent"
                                                        : "unknown");
    if (code == SI_QUEUE || code == SI_TIMER)
        printf(" value=%d", details->si_value.sival_int);
}

static void print_outcome(const step_outcome *seen)
{
    static const char *const roles[] = {"caller", "bystander", "sender"};
    printf(" => %ld errno=%d%s%s", seen->result, seen->error, seen->ended_early ? " EARLY" : "",
           seen->remaining_is_wrong ? " WRONG_REMAINDER" : "");
    print_details(&seen->taken);
    printf(" mask=%" PRIx64 " pending=%" PRIx64 " handled=%" PRIx64 " bystander_wakes=%d",
           seen->mask, seen->pending, seen->still_handled, seen->bystander_wakes);
    for (int i = 0; i < seen->delivery_count && i < MAX_DELIVERIES; i++) {
        const delivery *ran = &seen->deliveries[i];
        printf(" [%d%s in=%s stack=%s/%d mask=%" PRIx64 " uc_mask=%" PRIx64, ran->number,
               ran->after_call ? " later" : "", roles[ran->thread], ran->stack, ran->stack_flags,
               ran->mask, ran->interrupted_mask);
        print_details(&ran->details);
        printf("]");
    }
    printf("\n");
}

static void pause_briefly(int64_t since_ns, const char *awaited_condition)
{
    int status = 0;
    int64_t now = now_ns(CLOCK_MONOTONIC);
    bool has_ended = waitpid(board->pid, &status, WNOHANG) > 0;
    if (has_ended || now - since_ns > PATIENCE_SECONDS * (int64_t)BILLION) {
        printf("%s (status %#x) before %s: ", has_ended ? "ENDED" : "HUNG", status,
               awaited_condition);
        if (board->step.call)
            print_plan(&board->step);
        print_outcome(&board->seen);
        exit(1);
    }
    sleep_until(now + POLL_NS + (now - since_ns) / 4);
}

#define AWAIT(condition)                                                                           \
    for (int64_t since_ns = now_ns(CLOCK_MONOTONIC); !(condition);)                                \
    pause_briefly(since_ns, #condition)

static bool file_has(int file, const char *words)
{
    char line[64] = "";
    return pread(file, line, sizeof line - 1, 0) > 0 && strstr(line, words);
}

/* A call such as wait() takes the state S before it looks for work. Reading which call a thread is
 * in waits until it has left the CPU. */
static bool is_asleep(role thread)
{
    return state_files[thread] < 0 ||
           (file_has(state_files[thread], ") S ") && !file_has(call_files[thread], "running") &&
            file_has(state_files[thread], ") S "));
}

/* Either thread can wake the other, by leaving a signal to it. */
static bool all_sleep(void)
{
    return is_asleep(CALLER) && is_asleep(BYSTANDER) && is_asleep(CALLER);
}

/* Waits until all that was sent has had its effect. Returns true if the call is still asleep. */
static bool call_goes_on(void)
{
    AWAIT(all_sleep());
    return board->seen.stage == CALLING;
}

static void send_signal(const planned_signal *signal)
{
    if (signal->from == BY_THREAD) {
        board->to_send = signal;
        sem_post(&board->sender_may_go);
        AWAIT(!board->to_send);
    } else if (signal->to_thread) {
        CHECK(tgkill(board->pid, board->tids[CALLER], signal->number) == 0);
    } else if (signal->with_value) {
        CHECK(sigqueue(board->pid, signal->number, value_of(signal)) == 0);
    } else {
        CHECK(kill(board->pid, signal->number) == 0);
    }
}

static void send_signals(const step_plan *step)
{
    siginfo_t stopped;
    if (step->stops) {
        CHECK(kill(board->pid, SIGSTOP) == 0);
        CHECK(waitid(P_PID, board->pid, &stopped, WSTOPPED | WEXITED | WNOWAIT) == 0);
    }
    for (int i = 0; i < step->signal_count; i++)
        if (step->signals[i].from != BY_CALLER && (step->stops || call_goes_on()))
            send_signal(&step->signals[i]);
    if (step->stops)
        CHECK(kill(board->pid, SIGCONT) == 0);
}

/* Returns false if the step's timer may have expired before the call slept. That depends on the
 * scheduler and not on the outcome, and such a step proves nothing. */
static bool conduct_step(const step_plan *step, int64_t timer_delay_ns)
{
    step_outcome *seen = &board->seen;
    reset_objects();
    memset(seen, 0, sizeof *seen);
    board->timer_delay_ns = timer_delay_ns;
    board->start_ns = choose_start(step);
    sem_post(&board->caller_may_go);
    sleep_until(board->start_ns + POLL_NS);
    AWAIT(seen->stage >= (step->times_out ? RETURNED : CALLING));

    bool is_asleep_in_call = call_goes_on();
    bool is_valid = !uses_timer(step) || now_ns(CLOCK_MONOTONIC) < seen->timer_due_ns;
    if (uses_timer(step))
        AWAIT(seen->delivery_count || seen->stage == RETURNED);
    else if (is_asleep_in_call)
        send_signals(step);

    if (step->call->waits_for != NOTHING && call_goes_on())
        provide(step->call->waits_for);
    AWAIT(!call_goes_on() || tgkill(board->pid, board->tids[CALLER], WAKE_SIGNAL));
    sem_post(&board->caller_may_go);
    AWAIT(seen->stage == FINISHED && all_sleep());
    return is_valid;
}

static void start_subject(void)
{
    CHECK(sem_init(&board->caller_may_go, true, 0) + sem_init(&board->sender_may_go, true, 0) == 0);
    pid_t child = fork_dependant();
    if (child == 0)
        be_subject();
    board->pid = child;
    for (role thread = 0; thread < ROLE_COUNT; thread++) {
        state_files[thread] = call_files[thread] = -1;
        if (thread != CALLER && board->process.layout == ONE_THREAD)
            continue;
        char path[64];
        AWAIT(board->tids[thread]);
        snprintf(path, sizeof path, "/proc/%d/task/%d/stat", child, board->tids[thread]);
        CHECK((state_files[thread] = open(path, O_RDONLY)) >= 0);
        snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", child, board->tids[thread]);
        call_files[thread] = open(path, O_RDONLY);
    }
}

static void end_subject(void)
{
    int status;
    board->step.call = NULL;
    sem_post(&board->caller_may_go);
    CHECK(waitpid(board->pid, &status, 0) == board->pid);
    printf("the process ended with status %#x\n", status & ~WCOREFLAG);
    for (role thread = 0; thread < ROLE_COUNT; thread++) {
        close(state_files[thread]);
        close(call_files[thread]);
    }
}

static void conduct_process(long first_step, int steps, signal_bits may_use)
{
    static const char *const layouts[] = {"one thread", "caller is main", "bystander is main"};
    process_plan *process = &board->process;
    memset(board, 0, sizeof *board);
    *process = plan_process(steps, may_use);
    printf("a process: %s, signal stack %d, bystander takes %" PRIx64 ", signals %" PRIx64
           " from step %ld\n",
           layouts[process->layout], process->has_signal_stack, process->bystander_takes,
           process->late_signals, first_step + process->late_step);
    start_subject();
    for (int i = 0; i < steps; i++) {
        if (i == process->late_step)
            process->signals |= process->late_signals;
        board->step = plan_step(process);
        for (int64_t delay_ns = FIRST_TIMER_DELAY_NS; !conduct_step(&board->step, delay_ns);)
            delay_ns *= 4;
        printf("%ld ", first_step + i);
        print_plan(&board->step);
        print_outcome(&board->seen);
    }
    end_subject();
}

static pid_t conductor;

/* A message queue outlives its process. */
static void remove_queue(void)
{
    if (getpid() == conductor)
        msgctl(objects.queue, IPC_RMID, NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    random_state = strtoull(argv[1], NULL, 10);
    long count = strtol(argv[2], NULL, 10);
    signal_bits may_use = !strcmp(argv[3], "plain") ? 0 : BIT(SIGURG) | BIT(SIGTRAP) | BIT(SIGBUS);

    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && prctl(PR_SET_TIMERSLACK, 1) == 0);
    conductor = getpid();
    board = map_shared(sizeof *board);
    make_objects();
    atexit(remove_queue);
    find_ticks();
    for (long done = 0; done < count; done += STEPS_PER_PROCESS)
        conduct_process(done, count - done < STEPS_PER_PROCESS ? count - done : STEPS_PER_PROCESS,
                        may_use);
}
