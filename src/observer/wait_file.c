#include "observer/wait_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "format/header.h"

/* A program can make any number of locks and files. Those past this many go unnamed. */
enum { MAX_OBJECTS = 1 << 16 };

static wait_file *selected;

void wait_file_select(wait_file *file)
{
    selected = file;
}

bool wait_file_absorb_fault(void *address)
{
    return selected && writer_absorb_fault(&selected->out, address);
}

static void *allocate(size_t size)
{
    return arena_allocate(&selected->memory, size, 1);
}

static descriptor_loan borrow_descriptor(void *context)
{
    return (descriptor_loan){((wait_file *)context)->descriptor, false};
}

static void on_failure(void *context, int error)
{
    (void)error;
    checked_or(&((wait_file *)context)->out.file.header->notes, NOTE_NO_SPACE);
}

wait_file *wait_file_create(const found_process *process)
{
    char name[NAME_MAX + sizeof OBSERVED_FILE_SUFFIX];
    int stem = (int)(strlen(process->name) - strlen(PROCESS_FILE_SUFFIX));
    snprintf(name, sizeof name, "%.*s" OBSERVED_FILE_SUFFIX, stem, process->name);
    int descriptor = openat(process->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return NULL;

    wait_file *file = selected = memory_allocate(1, sizeof *file);
    file->descriptor = descriptor;
    process_header header = {0};
    memcpy(&header, &process->header, offsetof(process_header, command));
    file_owner owner = {allocate, borrow_descriptor, on_failure, file};
    if (!writer_start(&file->out, &owner, descriptor, &header))
        return file;
    unlinkat(process->directory, name, 0);
    wait_file_close(file);
    return NULL;
}

void wait_file_close(wait_file *file)
{
    if (!file)
        return;
    selected = NULL;
    if (file->out.file.header)
        mappings_release(&file->out.file.mappings, (uint64_t)file->out.file.header);
    close(file->descriptor);
    map_free(&file->objects);
    arena_free(&file->memory);
    free(file);
}

uint32_t wait_file_object(wait_file *file, record_log *log, uint64_t time_ns, frame lock,
                          const char *path)
{
    size_t length = strlen(path);
    uint64_t key = lock ?: hash_bytes(path, length);
    uint32_t number = map_get(&file->objects, !lock, key);
    if (number != MAP_ABSENT)
        return number;
    uint8_t *at =
        file->objects.count < MAX_OBJECTS
            ? log_begin_at(log, RECORD_WAIT_OBJECT, 4 * MAX_NUMBER_BYTES + length, time_ns)
            : NULL;
    if (!at)
        return 0;
    number = map_intern(&file->objects, !lock, key, (uint32_t)file->objects.count + 1);
    at = encode_number(at, number);
    at = encode_number(at, frame_module(lock));
    at = encode_number(at, frame_address(lock));
    log_commit(log, encode_string(at, path, length));
    return number;
}

void wait_file_add(record_log *log, const wait_place *place, const wait_span *span)
{
    log_numbers(log, RECORD_WAIT, span->end_ns, place->callers, frame_module(place->leaf),
                frame_address(place->leaf), span->end_ns - span->start_ns, span->cost_ns,
                span->is_first_sight ? 0 : span->looks, place->reason, place->object,
                (uint64_t)place->holder);
}
