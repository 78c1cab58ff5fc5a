#include "observer/watched_process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "format/header.h"

struct watched_process {
    look_context with;
    int own_file; /* The one that its agent writes. */
    DIR *tasks;
    nlink_t task_links; /* That directory has one for each thread. */
    uint64_t looked_ns;
    map tids; /* Every one that it has had. */
    uint32_t threads_begun;
    ARRAY(watched_thread) threads;
};

watched_process *watched_process_open(const found_process *found)
{
    const process_header *header = &found->header;
    if (header->flags & (PROCESS_SECTIONS_ONLY | PROCESS_STARTED_PAUSED | PROCESS_OWN_CLOCK))
        return NULL;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", header->pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return NULL;
    watched_process *self = memory_allocate(1, sizeof *self);
    look_context *with = &self->with;
    with->process = (waiting_process){header->pid, memory, &self->tids};
    snprintf(path, sizeof path, "/proc/%d/task", header->pid);
    self->tasks = opendir(path);
    self->own_file = fcntl(found->file, F_DUPFD_CLOEXEC, 0);
    /* Asked last, so that what we have opened is known to be that program's. */
    if (self->tasks && self->own_file >= 0 && discovery_is_written_to(found->file))
        with->file = wait_file_create(found);
    if (!with->file) {
        watched_process_close(self);
        return NULL;
    }
    with->start_ns = header->start_ns;
    with->depth_limit = header->flags & PROCESS_STACKS ? STACK_DEPTH_LIMIT : 1;
    with->modules = (remote_modules){header->pid, memory, .numbers = &with->file->out.modules};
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
    map_intern(&self->tids, 0, (uint64_t)tid, 0);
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

static void look_at_threads(watched_process *self)
{
    size_t kept = 0;
    array_each(thread, &self->threads) {
        if (watched_thread_look(thread, &self->with)) {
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
    checked_word words[2]; /* The notes and the ending. */
    static_assert(offsetof(process_header, ending) == offsetof(process_header, notes) + 8, "next");
    if (!discovery_is_written_to(self->own_file) ||
        pread(self->own_file, words, sizeof words, offsetof(process_header, notes)) !=
            sizeof words ||
        checked_get(&words[1]) == ENDING_EXIT ||
        checked_get(&words[0]) & (NOTE_WAS_PAUSED | NOTE_SANDBOXED))
        return 0;
    /* An exec that fails takes its ending back. */
    if (checked_get(&words[1]) != ENDING_NONE)
        return self->threads.count;
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC) - self->with.start_ns;
    wait_file_select(self->with.file);
    find_new_threads(self);
    self->looked_ns = now_ns;
    look_at_threads(self);
    return self->threads.count;
}

void watched_process_close(watched_process *self)
{
    wait_file_select(self->with.file);
    array_each(thread, &self->threads)
        watched_thread_close(thread, false);
    array_free(&self->threads);
    wait_file_close(self->with.file);
    remote_modules_free(&self->with.modules);
    map_free(&self->with.known_stacks);
    map_free(&self->tids);
    if (self->tasks)
        closedir(self->tasks);
    if (self->own_file >= 0)
        close(self->own_file);
    close(self->with.process.memory);
    free(self);
}
