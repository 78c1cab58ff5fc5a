/* One program or library that another process has loaded. Its tables and code come from its file
 * where that can be had, so that reading them adds nothing to that process's resident memory. */
#pragma once

#include <link.h>
#include <sys/types.h>

#include "capture/unwind/address_space.h"
#include "capture/writer/module_table.h"
#include "session/run.h"

/* The ELF header, the program headers and the build id all lie within this much of a module. */
enum { MODULE_HEAD_BYTES = 2048 };

/* A range of executable memory. */
typedef struct {
    uint64_t start, end, offset, inode;
    char *path; /* As the kernel gives it, without " (deleted)". Empty for generated code. */
} code_mapping;

/* Where a process's modules are looked for. */
typedef struct {
    pid_t pid;
    pid_t relative; /* One that sees the same files and may outlive it; or 0. */
    int memory;     /* Its /proc/PID/mem, or -1. */
    /* Each change to its mappings is reported, so a module need not be in its memory any more. */
    bool is_reported;
} module_source;

typedef struct {
    module loaded;       /* Its id is left to the caller. */
    uint64_t identity;   /* For module_table_id(). */
    code_mapping origin; /* The one that it was found by. */
    pid_t seen_by;       /* The process that has the file at that path, or 0 if we do. */
    const uint8_t *file; /* Mapped, or put together from the process's memory. */
    size_t file_size;
    bool has_read_tables;
    const file_tables *tables;
    uint64_t checked_in; /* For the caller. */
    char path[];
} remote_module;

/* Gives NULL unless that is part of a 64-bit ELF file which can be read. */
remote_module *remote_module_load(const module_source *from, const code_mapping *range);
void remote_module_free(remote_module *which);

/* Whether the process's memory still starts as the module does. */
bool remote_module_is_loaded(const remote_module *which, int memory);

/* The segment of code or constants that holds `address`, or an empty range. */
memory_range remote_module_constants(const remote_module *in, uint64_t address);

/* See file_tables_read(). */
const file_tables *remote_module_file_tables(remote_module *which);

/* Writes its record, and keeps a copy as the agent would. Returns false if there is no space. */
bool remote_module_log(const remote_module *which, const run_identity *run, module_table *numbers,
                       record_log *log);
