#include "observer/remote_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/writer/part_start.h"
#include "format/header.h"

static remote_file *selected;

void remote_file_select(remote_file *file)
{
    selected = file;
}

bool remote_file_absorb_fault(void *address)
{
    return selected && writer_absorb_fault(&selected->out, address);
}

static void *allocate(size_t size)
{
    return arena_allocate(&selected->memory, size, 1);
}

static descriptor_loan borrow_descriptor(void *context)
{
    return (descriptor_loan){((remote_file *)context)->descriptor, false};
}

static void on_failure(void *context, int error)
{
    (void)error;
    checked_or(&((remote_file *)context)->out.file.header->notes, NOTE_NO_SPACE);
}

remote_file *remote_file_start(int descriptor, const process_header *header)
{
    remote_file *file = selected = memory_allocate(1, sizeof *file);
    file->descriptor = descriptor;
    file_owner owner = {allocate, borrow_descriptor, on_failure, file};
    if (!writer_start(&file->out, &owner, descriptor, header))
        return file;
    remote_file_close(file);
    return NULL;
}

void remote_file_close(remote_file *file)
{
    if (!file)
        return;
    selected = NULL;
    if (file->out.file.header)
        mappings_release(&file->out.file.mappings, (uint64_t)file->out.file.header);
    close(file->descriptor);
    arena_free(&file->memory);
    free(file);
}

void remote_file_begin_thread(record_log *log, uint32_t number, pid_t tid, uint64_t time_ns)
{
    log_set_thread(log, number);
    part_start(&selected->out, log, time_ns);
    log_numbers(log, RECORD_THREAD_BEGIN, time_ns, (uint64_t)tid, 0);
}

void remote_file_name_thread(record_log *log, const char *name)
{
    uint8_t *at = log_begin(log, RECORD_THREAD_NAME, MAX_NUMBER_BYTES + strlen(name));
    if (at)
        log_commit(log, encode_string(at, name, strlen(name)));
}
