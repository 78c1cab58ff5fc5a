/* Writes one process's part of a recording. Any number of threads may use a writer at once, each
 * with logs of its own. Async-signal-safe and lock-free. */
#pragma once

#include "capture/raw_sample.h"
#include "capture/writer/marker_table.h"
#include "capture/writer/module_table.h"
#include "capture/writer/stack_table.h"

typedef struct {
    process_file file;
    stack_table stacks;
    module_table modules;
    marker_table markers;
} writer;

/* Starts on the empty file from process_file_create(). `out` must be zeroed, or left by
 * writer_after_fork(). Returns 0 or -errno. */
int writer_start(writer *out, const file_owner *owner, int descriptor,
                 const process_header *header);

/* An empty log. It takes no space until its first record. */
static inline record_log writer_new_log(writer *out)
{
    return (record_log){.file = &out->file};
}

/* The modules of the sample's frames must have been logged. Returns false if there is no space. */
bool writer_add_sample(writer *out, record_log *log, const raw_sample *sample);

/* In a forked child: lets go of the parent's file, and keeps only the modules' ids. Every log must
 * be replaced by a new one. */
void writer_after_fork(writer *out);

/* For a SIGBUS handler, when the file was truncated or a copy-on-write file system is full. If
 * `address` is in one of the file's mappings, this puts a private page of zeros there, stops the
 * file from growing, and returns true. The kernel kills a thread that faults with SIGBUS blocked,
 * so leave that signal unblocked wherever the file is touched. */
bool writer_absorb_fault(writer *out, void *address);
