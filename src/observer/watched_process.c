#include "observer/watched_process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "format/header.h"
#include "observer/agent_signs.h"

struct watched_process {
    look_context with;
    sampler *outside;
    int own_file; /* The one that its agent writes. */
    DIR *tasks;
    nlink_t task_links; /* That directory has one for each thread. */
    uint64_t looked_ns;
    map tids;          /* Every one that it has had. */
    bool has_own_tids; /* It is in another pid namespace. */
    uint32_t threads_begun;
    ARRAY(watched_thread) threads;
};

static pid_t inner_tid(pid_t tid)
{
    return (pid_t)process_status_number(tid, "NSpid", UINT_MAX) ?: tid;
}

watched_process *watched_process_open(const found_process *found, const run_identity *run,
                                      sampler *outside)
{
    const process_header *header = &found->header;
    if (header->flags & (PROCESS_SECTIONS_ONLY | PROCESS_OWN_CLOCK))
        return NULL;
    pid_t tid = process_status_read(header->pid, &(task_status){0});
    int memory = process_status_open(tid, "mem");
    if (memory < 0)
        return NULL;
    watched_process *self = memory_allocate(1, sizeof *self);
    look_context *with = &self->with;
    with->process = (waiting_process){tid, memory, &self->tids, header->flags & PROCESS_OUTSIDE};
    self->has_own_tids = header->flags & PROCESS_OUTSIDE && inner_tid(tid) != tid;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", header->pid);
    self->tasks = opendir(path);
    self->own_file = fcntl(found->file, F_DUPFD_CLOEXEC, 0);
    /* Asked last, so that what we have opened is known to be that program's. */
    if (self->tasks && self->own_file >= 0 && discovery_is_written_to(found->file))
        with->remote.file = wait_file_create(found);
    if (!with->remote.file) {
        watched_process_close(self);
        return NULL;
    }
    with->remote.start_ns = header->start_ns;
    with->remote.depth_limit = header->flags & PROCESS_STACKS ? STACK_DEPTH_LIMIT : 1;
    with->remote.run = run;
    with->remote.modules =
        (remote_modules){{tid, .memory = memory}, .numbers = &with->remote.file->out.modules};
    self->outside = header->flags & PROCESS_OUTSIDE ? NULL : outside;
    return self;
}

static int compare_tids(const void *left, const void *right)
{
    return COMPARE(((const watched_thread *)left)->tid, ((const watched_thread *)right)->tid);
}

static void add_thread(watched_process *self, pid_t tid)
{
    watched_thread thread = {.tid = tid};
    char name[THREAD_NAME_SIZE];
    map_intern(&self->tids, 0, (uint64_t)(self->has_own_tids ? inner_tid(tid) : tid),
               (uint32_t)tid);
    thread_files_read_name(dirfd(self->tasks), tid, name);
    if (!thread_files_open(&thread.files, dirfd(self->tasks), tid))
        return;
    watched_thread_begin(array_push(&self->threads, thread), &self->with, self->threads_begun++,
                         self->looked_ns, name);
}

static void find_new_threads(watched_process *self)
{
    struct stat status;
    if (fstat(dirfd(self->tasks), &status) || status.st_nlink == self->task_links)
        return;
    self->task_links = status.st_nlink;
    size_t known = self->threads.count;
    rewinddir(self->tasks);
    for (const struct dirent *entry; (entry = readdir(self->tasks));) {
        watched_thread key = {.tid = (pid_t)strtol(entry->d_name, NULL, 10)};
        if (key.tid &&
            !(known && bsearch(&key, self->threads.items, known, sizeof key, compare_tids)))
            add_thread(self, key.tid);
    }
    array_sort(&self->threads, compare_tids);
}

static void hand_over_if_raw(watched_process *self, watched_thread *thread)
{
    /* By then, one of the C library's has long been set up. */
    const uint64_t settled_ns = 2 * NS_PER_MS;
    if (!self->outside || thread->is_classified || thread->ran_ns < settled_ns)
        return;
    thread->is_classified = true;
    if (agent_signs_is_raw_thread(thread->tid))
        sampler_adopt_thread(self->outside, &self->with.remote, thread->tid, self->threads_begun++);
}

static void look_at_threads(watched_process *self)
{
    size_t kept = 0;
    array_each(thread, &self->threads) {
        if (log_part_is_over(&thread->log, self->looked_ns)) {
            char name[THREAD_NAME_SIZE];
            thread_files_read_name(dirfd(self->tasks), thread->tid, name);
            watched_thread_start_part(thread, &self->with, self->looked_ns, name);
        }
        if (watched_thread_look(thread, &self->with)) {
            hand_over_if_raw(self, thread);
            self->threads.items[kept++] = *thread;
        } else {
            watched_thread_close(thread, true);
            self->task_links = 0; /* Another may have begun, and left the count as it was. */
        }
    }
    self->threads.count = kept;
}

size_t watched_process_look(watched_process *self)
{
    static process_header header; /* Only its end is read, which changes. */
    const size_t start = offsetof(process_header, notes), size = sizeof header - start;
    if (!discovery_is_written_to(self->own_file) ||
        pread(self->own_file, (char *)&header + start, size, start) != (ssize_t)size ||
        checked_get(&header.ending) == ENDING_EXIT || checked_get(&header.notes) & NOTE_SANDBOXED)
        return 0;
    /* An exec that fails takes its ending back. */
    if (checked_get(&header.ending) != ENDING_NONE)
        return self->threads.count;
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC) - self->with.remote.start_ns;
    remote_file_select(self->with.remote.file);
    self->with.is_paused = checked_get(&header.is_paused);
    find_new_threads(self);
    self->looked_ns = now_ns;
    look_at_threads(self);
    return self->threads.count;
}

void watched_process_close(watched_process *self)
{
    if (self->outside)
        sampler_release(self->outside, &self->with.remote);
    remote_file_select(self->with.remote.file);
    array_each(thread, &self->threads)
        watched_thread_close(thread, false);
    array_free(&self->threads);
    remote_file_close(self->with.remote.file);
    remote_modules_free(&self->with.remote.modules);
    map_free(&self->with.known_stacks);
    map_free(&self->with.objects.numbers);
    array_free(&self->with.objects.logged_parts);
    map_free(&self->tids);
    if (self->tasks)
        closedir(self->tasks);
    if (self->own_file >= 0)
        close(self->own_file);
    close(self->with.process.memory);
    free(self);
}
