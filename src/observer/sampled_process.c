#include "observer/sampled_process.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/text.h"
#include "format/header.h"

static process_header *header_in_file(const sampled_process *self)
{
    remote_file_select(self->remote.file);
    return self->remote.file->out.file.header;
}

sampled_process *sampled_process_open(const run_identity *run, const process_header *header,
                                      module_source source)
{
    sampled_process *self = memory_allocate(1, sizeof *self);
    self->pid = header->pid;
    self->header = *header;
    self->header.start_wall_ns =
        clock_now_ns(CLOCK_REALTIME) - (clock_now_ns(CLOCK_MONOTONIC) - header->start_ns);
    self->used.cpu_ns = header->start_cpu_ns;
    int descriptor = process_file_create(run->directory, &self->header, self->path);
    remote_program *remote = &self->remote;
    remote->file = descriptor < 0 ? NULL : remote_file_start(descriptor, &self->header);
    if (!remote->file) {
        free(self);
        return NULL;
    }
    remote->run = run;
    remote->start_ns = self->end_ns = header->start_ns;
    remote->depth_limit = header->flags & PROCESS_STACKS ? STACK_DEPTH_LIMIT : 1;
    self->statm = process_status_open(source.pid, "statm");
    self->pin = process_status_pin(self->pid);
    source.memory = process_status_open(source.pid, "mem");
    remote->modules = (remote_modules){source, .numbers = &remote->file->out.modules};
    return self;
}

/* Leaves the arguments separated by NULs, and returns their length. */
static size_t read_arguments(pid_t tid, char *arguments, size_t size)
{
    int file = process_status_open(tid, "cmdline");
    ssize_t length = file < 0 ? 0 : read(file, arguments, size - 1);
    if (file >= 0)
        close(file);
    while (length > 0 && !arguments[length - 1])
        length--;
    arguments[MAX(length, 0)] = '\0';
    return (size_t)MAX(length, 0);
}

void sampled_process_describe(process_header *header, pid_t tid, const char *name)
{
    enum { LONGEST_NAME = 15 };
    task_status status;
    char *command = header->command;
    size_t length = read_arguments(tid, command, sizeof header->command);
    /* It may have gone on to another program. */
    if (!length || !process_status_read(header->pid, &status) || strcmp(status.name, name) != 0)
        length = (size_t)snprintf(command, sizeof header->command, "%s", name);
    const char *whole = text_base_name(command);
    bool was_cut = strlen(name) == LONGEST_NAME && text_starts_with(whole, name);
    snprintf(header->program, sizeof header->program, "%.*s", (int)sizeof header->program - 1,
             was_cut ? whole : name);
    for (size_t i = 0; i < length; i++)
        command[i] = (char)(command[i] ?: ' ');
    memset(command + length, 0, sizeof header->command - length);
}

sampled_thread *sampled_process_thread(const sampled_process *self, pid_t tid)
{
    for (size_t i = self->threads.count; i-- > 0;)
        if (self->threads.items[i].tid == tid)
            return &self->threads.items[i];
    return NULL;
}

sampled_thread *sampled_process_add_thread(sampled_process *self, pid_t tid, uint64_t time_ns)
{
    remote_file_select(self->remote.file);
    record_log log = self->spare_logs.count ? self->spare_logs.items[--self->spare_logs.count]
                                            : writer_new_log(&self->remote.file->out);
    remote_file_begin_thread(&log, self->threads_begun++, tid, time_ns - self->remote.start_ns);
    sampled_thread *thread =
        array_push(&self->threads, sampled_thread_open(self->pid, tid, log, time_ns));
    sampled_process_check_descriptors(self);
    return thread;
}

void sampled_process_check_descriptors(sampled_process *self)
{
    int spare = dup(self->remote.file->descriptor);
    if (spare < 0)
        sampled_process_note(self, NOTE_NO_DESCRIPTORS, 0);
    else
        close(spare);
}

void sampled_process_note(sampled_process *self, uint32_t notes, int event_error)
{
    checked_or(&header_in_file(self)->notes, notes);
    if (event_error)
        checked_set(&header_in_file(self)->event_error, (uint64_t)event_error);
}

void sampled_process_read(sampled_process *self, uint64_t now_ns, bool at_once)
{
    array_each(thread, &self->threads)
        sampled_thread_read(thread, self->program, now_ns, at_once);
}

static void write_totals(sampled_process *self)
{
    process_header *header = header_in_file(self);
    checked_raise(&header->cpu_ns, self->used.cpu_ns);
    checked_set(&header->user_ns, self->used.user_ns);
    checked_set(&header->system_ns, self->used.system_ns);
    checked_set(&header->updated_ns, self->end_ns - self->remote.start_ns);
}

static void log_memory(sampled_process *self, record_log *log, uint64_t now_ns)
{
    uint64_t bytes = process_status_resident_bytes(self->statm);
    if (bytes)
        log_numbers(log, RECORD_MEMORY, now_ns - self->remote.start_ns, bytes / 1024);
    checked_raise(&header_in_file(self)->peak_rss_bytes, bytes);
}

bool sampled_process_log_readings(sampled_process *self, uint64_t now_ns)
{
    remote_file_select(self->remote.file);
    bool has_logged_memory = false;
    size_t kept = 0;
    array_each(thread, &self->threads) {
        if (thread->has_reading && !thread->is_gone && !thread->exit_ns && !has_logged_memory) {
            log_memory(self, &thread->log, now_ns);
            has_logged_memory = true;
        }
        used_time used = sampled_thread_log_reading(thread, &self->remote, now_ns);
        self->used.cpu_ns += used.cpu_ns;
        self->used.user_ns += used.user_ns;
        self->used.system_ns += used.system_ns;
        self->end_ns = MAX(self->end_ns, thread->exit_ns ?: now_ns);
        if (thread->is_gone) {
            array_push(&self->spare_logs, thread->log);
            sampled_thread_close(thread);
        } else {
            self->threads.items[kept++] = *thread;
        }
    }
    self->threads.count = kept;
    write_totals(self);
    return kept;
}

static void remove_files(const sampled_process *self)
{
    char observed[PATH_MAX + sizeof OBSERVED_FILE_SUFFIX];
    int stem = (int)(strlen(self->path) - strlen(PROCESS_FILE_SUFFIX));
    snprintf(observed, sizeof observed, "%.*s" OBSERVED_FILE_SUFFIX, stem, self->path);
    unlink(observed);
    unlink(self->path);
}

void sampled_process_close(sampled_process *self, process_ending ending, uint64_t time_ns)
{
    self->end_ns = MAX(self->end_ns, time_ns);
    write_totals(self);
    checked_set(&header_in_file(self)->ending, ending);
    if (ending == ENDING_NONE)
        remove_files(self);
    array_each(thread, &self->threads) {
        log_release(&thread->log);
        sampled_thread_close(thread);
    }
    array_each(log, &self->spare_logs)
        log_release(log);
    array_free(&self->threads);
    array_free(&self->spare_logs);
    remote_file_close(self->remote.file);
    remote_modules_free(&self->remote.modules);
    close(self->statm);
    close(self->pin);
    close(self->remote.modules.source.memory);
    free(self);
}
