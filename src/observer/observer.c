#include "observer/observer.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/system_call.h"
#include "observer/discovery.h"
#include "observer/watched_process.h"

/* A round of looks at a few threads takes about 1% of this. */
#define SHORTEST_PERIOD_NS (5 * NS_PER_MS)
/* Until the first process has been found, so that a short run is seen too. */
#define STARTING_PERIOD_NS NS_PER_MS

enum {
    STACK_BYTES = 512 << 10,
    /* The cost of a round is averaged over this many, so one that reads new libraries does not
     * hold up the next for long. */
    AVERAGED_ROUNDS = 32,
};

struct observer {
    observer_plan plan;
    pthread_t thread;
    sem_t has_begun;
    int stop_event;
    _Atomic bool has_finished;
    struct sigaction earlier_action;

    sampler *outside; /* Or NULL. */
    int event_error;
    family relatives;
    ARRAY(struct pollfd) wakers;

    discovery files;
    ARRAY(watched_process *) processes;
    bool has_found_one;
    uint64_t rounds, cpu_ns;
    double round_cost_ns;
};

static pthread_t starter;

/* A library or the recording was truncated under a mapping: reading zeros there is harmless. A
 * SIGBUS that someone sent is for the thread that started us. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    uint64_t page_size = (uint64_t)getpagesize();
    if (info->si_code <= 0)
        pthread_kill(starter, number);
    else if (!remote_file_absorb_fault(info->si_addr) &&
             sys(mmap, (uint64_t)info->si_addr & -page_size, page_size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) < 0)
        signal(number, SIG_DFL);
}

/* A look that waits for a CPU gets one just as a thread of the program blocks, and so sees too many
 * waits. From Linux 6.12 on, asking for a short turn lets it in at once. A seccomp filter might
 * kill us for asking. */
static void ask_for_prompt_wakeups(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t turn_ns, deadline_ns, period_ns;
    } wish = {sizeof wish, SCHED_OTHER, .turn_ns = 300 * NS_PER_US};
    prctl(PR_SET_TIMERSLACK, 1); /* With slack, our timer would fire along with the program's. */
    if (prctl(PR_GET_SECCOMP) || sched_getscheduler(0) != SCHED_OTHER)
        return;
    wish.nice = getpriority(PRIO_PROCESS, 0);
    sys(sched_setattr, 0, &wish, 0);
}

static void prepare_thread(void)
{
    sigset_t bus;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
    ask_for_prompt_wakeups();
}

/* A process that has already ended still gets a file if it is the first, which tells readers that
 * the run was watched. */
static void take_process(void *context, const found_process *found)
{
    observer *self = context;
    watched_process *process = watched_process_open(found, self->plan.run, self->outside);
    if (process)
        array_push(&self->processes, process);
    else if (!self->has_found_one)
        remote_file_close(wait_file_create(found));
    self->has_found_one = true;
}

/* Returns how many threads there are. */
static size_t look_at_all(observer *self)
{
    size_t kept = 0, threads = 0;
    array_each(process, &self->processes) {
        size_t count = watched_process_look(*process);
        threads += count;
        if (count)
            self->processes.items[kept++] = *process;
        else
            watched_process_close(*process);
    }
    self->processes.count = kept;
    return threads;
}

/* Our share of a core stays under 2% for 100 threads and 5% for 2,000. The period is drawn at
 * random around its mean, so that looks do not fall in step with the program. */
static uint64_t next_period_ns(observer *self, size_t threads)
{
    uint64_t cpu_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    self->round_cost_ns +=
        ((double)(cpu_ns - self->cpu_ns) - self->round_cost_ns) / AVERAGED_ROUNDS;
    self->cpu_ns = cpu_ns;
    double share = 0.014 + 0.026 * (double)MIN(threads, 2000) / 2000;
    uint64_t mean_ns = self->has_found_one || !self->plan.has_waits
                           ? MAX(SHORTEST_PERIOD_NS, (uint64_t)(self->round_cost_ns / share))
                           : STARTING_PERIOD_NS << MIN(self->rounds / AVERAGED_ROUNDS, 5);
    return mean_ns / 2 + hash_mix(++self->rounds) % mean_ns;
}

/* Returns false once it is told to stop. A ring that is filling up ends the pause too. */
static bool pause_until(observer *self, uint64_t until_ns)
{
    size_t count = 0;
    const struct pollfd *rings = self->outside ? sampler_wakers(self->outside, &count) : NULL;
    if (self->wakers.count <= count)
        array_append(&self->wakers, rings, count);
    uint64_t pause_ns = until_ns - MIN(clock_now_ns(CLOCK_MONOTONIC), until_ns);
    struct timespec pause = {(time_t)(pause_ns / NS_PER_SECOND), (long)(pause_ns % NS_PER_SECOND)};
    ppoll(self->wakers.items, self->wakers.count, &pause, NULL);
    return !self->wakers.items[0].revents;
}

static bool is_claimed(const observer *self)
{
    return !self->plan.is_claimed || *self->plan.is_claimed;
}

/* Returns when the sampler is next due. What it costs is not held against the looks. */
static uint64_t take_samples(observer *self)
{
    if (!self->outside || !is_claimed(self) || sampler_is_idle(self->outside))
        return UINT64_MAX;
    uint64_t before_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t due_ns = sampler_poll(self->outside);
    self->cpu_ns += clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    return due_ns;
}

/* Returns when the next round is due. */
static uint64_t do_round(observer *self)
{
    if (is_claimed(self) && self->outside)
        family_poll(&self->relatives, sampler_adopt, self->outside);
    if (is_claimed(self) && self->plan.has_waits)
        discovery_poll(&self->files, self->plan.run, false, take_process, self);
    size_t threads = look_at_all(self);
    return clock_now_ns(CLOCK_MONOTONIC) + next_period_ns(self, threads);
}

static void finish(observer *self)
{
    array_each(process, &self->processes)
        watched_process_close(*process);
    self->processes.count = 0;
    sampler_close(self->outside);
    self->outside = NULL;
    if (is_claimed(self) && self->plan.has_waits && !self->has_found_one)
        discovery_poll(&self->files, self->plan.run, true, take_process, self);
    array_each(process, &self->processes)
        watched_process_close(*process);
}

static void *observe(void *context)
{
    observer *self = context;
    prepare_thread();
    uint64_t round_due_ns = do_round(self), samples_due_ns;
    sem_post(&self->has_begun);
    do {
        if (clock_now_ns(CLOCK_MONOTONIC) >= round_due_ns)
            round_due_ns = do_round(self);
        samples_due_ns = take_samples(self);
        self->has_finished = !self->relatives.members.count && samples_due_ns == UINT64_MAX;
    } while (pause_until(self, MIN(round_due_ns, samples_due_ns)));
    finish(self);
    return NULL;
}

static void free_observer(observer *self)
{
    sigaction(SIGBUS, &self->earlier_action, NULL);
    sampler_close(self->outside);
    family_free(&self->relatives);
    discovery_free(&self->files);
    array_free(&self->processes);
    array_free(&self->wakers);
    close(self->stop_event);
    free(self);
}

observer *observer_start(const observer_plan *plan)
{
    if (!plan->has_waits && !plan->pid_count)
        return NULL;
    /* Each thread that is watched takes two descriptors, and more if it is sampled. */
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    observer *self = memory_allocate(1, sizeof *self);
    *self = (observer){*plan, .stop_event = eventfd(0, EFD_CLOEXEC)};
    array_push(&self->wakers, (struct pollfd){self->stop_event, POLLIN, 0});
    self->outside = plan->pid_count ? sampler_open(plan->run, &plan->sampling) : NULL;
    for (size_t i = 0; i < plan->pid_count; i++)
        family_add(&self->relatives, plan->pids[i], !plan->sampling.agent_enters);
    if (plan->pid_count && (plan->awaits_exec || !plan->sampling.agent_enters))
        self->event_error = sampler_prepare(self->outside);
    if (plan->pid_count && plan->awaits_exec)
        sampler_await_exec(self->outside, *plan->pids);
    sem_init(&self->has_begun, false, 0);
    starter = pthread_self();
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              &self->earlier_action);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool has_started =
        self->stop_event >= 0 && !pthread_create(&self->thread, &attributes, observe, self);
    pthread_attr_destroy(&attributes);
    while (has_started && sem_wait(&self->has_begun))
        continue;
    if (has_started)
        return self;
    free_observer(self);
    return NULL;
}

int observer_event_error(const observer *self)
{
    return self->event_error;
}

bool observer_has_process_file(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) && fnmatch("*" PROCESS_FILE_SUFFIX, entry->d_name, 0))
        continue;
    bool found = entry != NULL;
    closedir(listing);
    return found;
}

bool observer_has_finished(const observer *self)
{
    return self->has_finished;
}

void observer_await(const char *directory, pid_t pid)
{
    enum { PAUSE_US = 2000, MAX_PAUSES = 250 }; /* Half a second: a round at some 1,000 threads. */
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%d.*" OBSERVED_FILE_SUFFIX, pid);
    DIR *listing = opendir(directory);
    unsigned pauses = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int file = fnmatch(pattern, entry->d_name, 0)
                       ? -1
                       : openat(dirfd(listing), entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (file < 0)
            continue;
        while (discovery_is_written_to(file) && pauses++ < MAX_PAUSES)
            usleep(PAUSE_US);
        close(file);
    }
    if (listing)
        closedir(listing);
}

void observer_stop(observer *self)
{
    if (!self)
        return;
    eventfd_write(self->stop_event, 1);
    pthread_join(self->thread, NULL);
    free_observer(self);
}
