#include "observer/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "format/header.h"
#include "observer/agent_signs.h"

/* Reading the threads' totals may take one part in this many of a core. */
enum { COST_PARTS = 50 };
#define TIDY_PERIOD_NS NS_PER_SECOND

/* A thread of a process that has an agent. */
typedef struct {
    remote_program *in;
    sampled_thread thread;
} lone_thread;

struct sampler {
    const run_identity *run;
    sampling_plan plan;
    event which;
    process_header header; /* What all processes have in common. */
    sample_events *events;
    int event_error;

    ARRAY(sampled_process *) processes;
    ARRAY(lone_thread) lone_threads;
    pid_t awaited;
    uint64_t lost;
    uint64_t readings_due_ns, tidy_due_ns;
};

static void describe_run(sampler *self)
{
    const settings *chosen = self->plan.chosen;
    process_header *header = &self->header;
    struct stat namespace = {0};
    struct timespec tick;
    stat("/proc/self/ns/pid", &namespace);
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    *header = (process_header){.version = RECORDING_VERSION,
                               .flags = PROCESS_OUTSIDE |
                                        (event_is_time(&self->which) ? PROCESS_COST_IS_TIME : 0) |
                                        (chosen->stacks ? PROCESS_STACKS : 0),
                               .pid_namespace = namespace.st_ino,
                               .frequency = chosen->period ? 0 : chosen->frequency,
                               .period = chosen->period,
                               .interval_ns = chosen->interval_ns,
                               .tick_ns = clock_tick_ns(tick),
                               .sections = settings_section_shape(chosen)};
    header->flags |= chosen->keep_ns ? PROCESS_KEEPS_LATEST : 0;
    checked_set(&header->keep_ns, chosen->keep_ns);
    gethostname(header->host, sizeof header->host - 1);
    snprintf(header->event, sizeof header->event, "%s", chosen->event);
}

sampler *sampler_open(const run_identity *run, const sampling_plan *plan)
{
    sampler *self = memory_allocate(1, sizeof *self);
    self->run = run;
    self->plan = *plan;
    self->event_error = plan->event_error;
    event_parse(plan->chosen->event, &self->which, &(failure){""});
    describe_run(self);
    return self;
}

int sampler_prepare(sampler *self)
{
    if (!self->events && !self->event_error)
        self->events = sample_events_open(&self->which, self->plan.chosen, &self->event_error);
    return self->event_error;
}

/* Returns 0 or an errno. */
static int add_events(sampler *self, pid_t tid, bool is_inherited)
{
    return sampler_prepare(self) ?: sample_events_add(self->events, tid, is_inherited);
}

static sampled_process *find_process(const sampler *self, pid_t pid)
{
    for (size_t i = self->processes.count; i-- > 0;)
        if (self->processes.items[i]->pid == pid)
            return self->processes.items[i];
    return NULL;
}

static sampled_process *begin_process(sampler *self, process_header *header, module_source source)
{
    const run_identity *run = self->run;
    header->rank = run->is_job ? run->rank : -1;
    sampled_process *process = sampled_process_open(run, header, source);
    return process ? *array_push(&self->processes, process) : NULL;
}

static void end_process(sampler *self, sampled_process *process, process_ending ending,
                        uint64_t time_ns)
{
    array_each(slot, &self->processes)
        if (*slot == process)
            *slot = self->processes.items[--self->processes.count];
    sampled_process_close(process, ending, time_ns);
}

static void take_fork(sampler *self, sampled_process *parent, const sampled_thread *thread,
                      const event_news *news)
{
    char name[THREAD_NAME_SIZE];
    memcpy(name, thread->name, sizeof name);
    sampled_process *process = find_process(self, news->child_pid);
    if (process && process != parent && process->remote.start_ns < news->time_ns) {
        end_process(self, process, ENDING_EXIT, 0); /* Its pid is in use again. */
        process = NULL;
    }
    if (!process) {
        process_header header = parent->header;
        header.flags |= PROCESS_FORKED;
        header.pid = news->child_pid;
        header.parent_pid = parent->pid;
        header.start_ns = news->time_ns;
        header.start_cpu_ns = 0;
        process = begin_process(self, &header, (module_source){header.pid, parent->pid, -1, true});
        if (!process)
            return;
        sampled_process_note(process, NOTE_USED_EVENT, 0);
        array_each(range, &parent->remote.modules.mappings)
            remote_modules_add(&process->remote.modules, &range->is);
    }
    const sampled_thread *known = sampled_process_thread(process, news->child_tid);
    if (known && !known->exit_ns)
        return;
    sampled_thread *child = sampled_process_add_thread(
        process, news->child_tid, MAX(news->time_ns, process->remote.start_ns));
    if (event_is_time(&self->which))
        sample_events_rings(self->events, &child->totals_expected);
    sampled_thread_name(child, name);
}

/* `before` is NULL for the process that was awaited. */
static void take_exec(sampler *self, sampled_process *before, const event_news *news)
{
    process_header header = self->header;
    module_source source = {news->pid, 0, -1, true};
    used_time used = {0};
    sampled_thread carried = {0};
    uint64_t birth = before ? before->birth : 0;
    header.parent_pid = getpid();
    if (before) {
        const sampled_thread *main = sampled_process_thread(before, news->pid);
        carried = main && !main->exit_ns ? *main : carried;
        /* It ran for at least this long since its last reading. */
        uint64_t period_ns = header.period ?: NS_PER_SECOND / header.frequency;
        uint64_t unread_ns = event_is_time(&self->which) ? carried.unread_cost : 0;
        unread_ns -= MIN(unread_ns, period_ns);
        carried.logged.times.ran_ns += unread_ns;
        before->used.cpu_ns += unread_ns;
        used = before->used;
        header.parent_pid = before->header.parent_pid;
        source.relative = before->remote.modules.source.relative;
        end_process(self, before, ENDING_EXEC, news->time_ns);
    }
    header.pid = news->pid;
    header.start_ns = news->time_ns;
    header.start_cpu_ns = used.cpu_ns;
    sampled_process_describe(&header, news->pid, news->name);
    sampled_process *process = begin_process(self, &header, source);
    if (!process)
        return;
    process->used = used;
    process->birth = birth;
    sampled_process_note(process, NOTE_USED_EVENT, 0);
    sampled_thread *thread = sampled_process_add_thread(process, news->pid, news->time_ns);
    thread->logged = carried.logged;
    thread->totals_expected = carried.totals_expected;
    if (before && !carried.tid) /* Another thread than the main one executed it. */
        sampled_thread_skip_past(thread);
    sampled_thread_name(thread, news->name);
    sampled_thread_accepts(thread, news);
}

/* A program that loads the agent is recorded by that, from its start. */
static void leave_if_entered(sampler *self, sampled_process *process)
{
    const remote_modules *modules = &process->remote.modules;
    if (self->plan.agent_enters && remote_modules_has(modules, AGENT_NAME) &&
        self->plan.agent_enters(modules->mappings.items[0].is.path))
        end_process(self, process, ENDING_NONE, 0);
}

static void take_mapping(sampler *self, sampled_process *process, const event_news *news)
{
    remote_modules_add(&process->remote.modules, &news->mapping);
    if (strstr(news->mapping.path, AGENT_NAME))
        leave_if_entered(self, process);
}

static void take_lone_sample(sampler *self, const event_news *news)
{
    array_each(lone, &self->lone_threads) {
        if (lone->thread.tid == news->tid && news->time_ns >= lone->in->start_ns &&
            sampled_thread_accepts(&lone->thread, news)) {
            remote_file_select(lone->in->file);
            sampled_thread_add_sample(&lone->thread, lone->in, news);
        }
    }
}

static void take_thread_news(sampler *self, sampled_process *process, sampled_thread *thread,
                             const event_news *news)
{
    remote_file_select(process->remote.file);
    if (news->kind == NEWS_SAMPLE)
        sampled_thread_add_sample(thread, &process->remote, news);
    else if (news->kind == NEWS_FORK)
        take_fork(self, process, thread, news);
    else if (news->kind == NEWS_EXEC)
        take_exec(self, process, news);
    else if (news->kind == NEWS_MAPPING)
        take_mapping(self, process, news);
    else if (news->kind == NEWS_EXIT)
        thread->exit_ns = news->time_ns;
    else if ((thread = sampled_process_thread(process, news->named_tid)))
        sampled_thread_name(thread, news->name);
}

static void take_news(void *context, const event_news *news)
{
    sampler *self = context;
    sampled_process *process = find_process(self, news->pid);
    if (news->kind == NEWS_LOST) {
        self->lost += news->amount;
    } else if (!process && news->kind == NEWS_EXEC && news->pid == self->awaited) {
        self->awaited = 0;
        take_exec(self, NULL, news);
    } else if (!process && news->kind == NEWS_SAMPLE) {
        take_lone_sample(self, news);
    } else if (process && news->time_ns >= process->remote.start_ns) {
        sampled_thread *thread = sampled_process_thread(process, news->tid);
        if (!thread && news->kind != NEWS_TOTAL && news->kind != NEWS_EXIT) {
            thread = sampled_process_add_thread(process, news->tid, news->time_ns);
            sampled_thread_skip_past(thread); /* The news of its birth was lost. */
        }
        if (thread && news->kind == NEWS_TOTAL) {
            thread->exit_total_ns += news->amount;
            thread->totals++;
        } else if (thread && sampled_thread_accepts(thread, news)) {
            take_thread_news(self, process, thread, news);
        }
    }
}

/* The kernel does not say whose records were lost, and mappings may have been among them. */
static void make_up_for_loss(sampler *self)
{
    array_each(process, &self->processes)
        remote_modules_list(&(*process)->remote.modules);
    if (self->processes.count) {
        remote_file_select(self->processes.items[0]->remote.file);
        checked_add(&self->processes.items[0]->remote.file->out.file.header->lost, self->lost);
    }
    self->lost = 0;
}

/* Returns the time up to which all is known. */
static uint64_t drain(sampler *self)
{
    if (!self->events)
        return clock_now_ns(CLOCK_MONOTONIC);
    uint64_t now_ns = sample_events_drain(self->events, take_news, self);
    if (self->lost)
        make_up_for_loss(self);
    return now_ns;
}

void sampler_await_exec(sampler *self, pid_t pid)
{
    if (!add_events(self, pid, true))
        self->awaited = pid;
}

/* Returns how many were new. */
static size_t adopt_threads(sampler *self, sampled_process *process, uint64_t time_ns)
{
    size_t before = process->threads.count;
    pid_list tids = process_status_threads(process->pid);
    array_each(tid, &tids) {
        if (sampled_process_thread(process, *tid) ||
            (*tid == process->pid && process->threads_begun))
            continue;
        int error = add_events(self, *tid, true);
        if (error == ESRCH)
            continue;
        sampled_process_note(process, error ? NOTE_NO_SOURCE : NOTE_USED_EVENT, error);
        sampled_thread *thread = sampled_process_add_thread(process, *tid, time_ns);
        if (time_ns == process->remote.start_ns)
            sampled_thread_skip_past(thread);
    }
    array_free(&tids);
    return process->threads.count - before;
}

static bool needs_sampling(const sampler *self, pid_t pid, pid_t tid, const task_status *status)
{
    bool is_still_ours = status->parent == getpid() && status->is_forked;
    if (pid == self->awaited || is_still_ours)
        return false;
    if (status->is_unreadable) /* It still has totals, unless an agent may be keeping them. */
        return !self->plan.agent_enters;
    if (!agent_signs_is_64_bit(tid) ||
        (self->plan.agent_enters && agent_signs_in(tid, self->plan.agent_enters)))
        return false;
    /* A program shows no signs while it ends, or executes another. */
    task_status now;
    return process_status_read(pid, &now) && now.program == status->program &&
           now.is_forked == status->is_forked;
}

static void take_readings(sampler *self, bool at_once);

void sampler_adopt(void *context, const family_member *member, pid_t tid, const task_status *status)
{
    /* A thread that starts meanwhile inherits events, unless its parent had none yet. */
    enum { MAX_LISTINGS = 4 };
    sampler *self = context;
    if (status->is_unreadable && find_process(self, member->pid))
        take_readings(self, false); /* That ends its last program, if the events have ended. */
    uint64_t now_ns = drain(self);
    sampled_process *process = find_process(self, member->pid);
    if (process && !process->program)
        return;
    if (process)
        end_process(self, process, ENDING_EXEC, now_ns);
    if (!needs_sampling(self, member->pid, tid, status))
        return;
    process_header header = self->header;
    header.pid = member->pid;
    header.parent_pid = status->parent;
    header.flags |= status->is_unreadable ? PROCESS_UNREADABLE : 0;
    sampled_process_describe(&header, tid, status->name);
    sampler_prepare(self); /* That takes some milliseconds, so it comes before the start. */
    header.start_cpu_ns = member->is_elder ? 0 : process_status_cpu_ns(member->pid);
    header.start_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (!(process = begin_process(self, &header, (module_source){tid, status->parent, -1, true})))
        return;
    for (unsigned i = 0; i < MAX_LISTINGS && adopt_threads(self, process, header.start_ns); i++)
        continue;
    process->program = self->events && !status->is_unreadable ? 0 : status->program;
    process->birth = status->birth;
    remote_modules_list(&process->remote.modules);
    leave_if_entered(self, process); /* It may have executed another program meanwhile. */
}

void sampler_adopt_thread(sampler *self, remote_program *in, pid_t tid, uint32_t number)
{
    if (add_events(self, tid, false))
        return;
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    record_log log = writer_new_log(&in->file->out);
    remote_file_begin_thread(&log, number, tid, now_ns - in->start_ns);
    lone_thread lone = {in, sampled_thread_open(in->modules.source.pid, tid, log, now_ns)};
    sampled_thread_skip_past(&array_push(&self->lone_threads, lone)->thread);
}

/* Lets go of those that have ended, and those of `released`. */
static void log_lone_readings(sampler *self, uint64_t now_ns, const remote_program *released)
{
    size_t kept = 0;
    array_each(lone, &self->lone_threads) {
        remote_file_select(lone->in->file);
        sampled_thread_log_reading(&lone->thread, lone->in, now_ns);
        if (lone->thread.is_gone || lone->in == released) {
            log_release(&lone->thread.log);
            sampled_thread_close(&lone->thread);
        } else {
            self->lone_threads.items[kept++] = *lone;
        }
    }
    self->lone_threads.count = kept;
}

void sampler_release(sampler *self, const remote_program *in)
{
    if (self->lone_threads.count)
        log_lone_readings(self, drain(self), in);
}

/* False if its pid is another's by now. */
static bool is_alive(const sampled_process *process)
{
    task_status status;
    return process_status_read(process->pid, &status) && !status.is_ending &&
           status.birth == (process->birth ?: status.birth);
}

/* Its events end when it executes a program with privileges. */
static process_ending ending_of(const sampled_process *process)
{
    if (is_alive(process))
        return ENDING_EXEC;
    return process_status_was_killed(process->pid, process->pin) ? ENDING_SIGNAL : ENDING_EXIT;
}

/* The totals are read first, so the news tells whether each was still the same program's. */
static void take_readings(sampler *self, bool at_once)
{
    uint64_t before_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    array_each(process, &self->processes) {
        if ((*process)->program && is_alive(*process))
            adopt_threads(self, *process, MAX((*process)->end_ns, (*process)->remote.start_ns + 1));
        sampled_process_read(*process, now_ns, at_once);
    }
    if (self->processes.count)
        sampled_process_check_descriptors(self->processes.items[0]);
    array_each(lone, &self->lone_threads)
        sampled_thread_read(&lone->thread, 0, now_ns, at_once);
    uint64_t cost_ns = clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    self->readings_due_ns = now_ns + MAX(self->header.interval_ns, cost_ns * COST_PARTS);

    now_ns = drain(self);
    log_lone_readings(self, now_ns, NULL);
    for (size_t i = self->processes.count; i-- > 0;) {
        sampled_process *process = self->processes.items[i];
        if (!sampled_process_log_readings(process, now_ns))
            end_process(self, process, ending_of(process), 0);
    }
    if (self->events && now_ns >= self->tidy_due_ns) {
        sample_events_tidy(self->events);
        self->tidy_due_ns = now_ns + TIDY_PERIOD_NS;
    }
}

bool sampler_is_idle(const sampler *self)
{
    return !self->events && !self->processes.count;
}

uint64_t sampler_poll(sampler *self)
{
    if (drain(self) >= self->readings_due_ns)
        take_readings(self, false);
    return self->processes.count || self->lone_threads.count ? self->readings_due_ns : UINT64_MAX;
}

const struct pollfd *sampler_wakers(const sampler *self, size_t *count)
{
    *count = 0;
    return self->events ? sample_events_rings(self->events, count) : NULL;
}

void sampler_close(sampler *self)
{
    if (!self)
        return;
    drain(self);
    take_readings(self, true);
    while (self->processes.count)
        end_process(self, self->processes.items[0], ENDING_STOPPED, 0);
    sample_events_close(self->events);
    array_free(&self->processes);
    array_free(&self->lone_threads);
    free(self);
}
