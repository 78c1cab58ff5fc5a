#include "observer/wait_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"

/* A program can make any number of locks and files. Those past this many go unnamed. */
enum { MAX_OBJECTS = 1 << 16 };

remote_file *wait_file_create(const found_process *process)
{
    char name[NAME_MAX + sizeof OBSERVED_FILE_SUFFIX];
    int stem = (int)(strlen(process->name) - strlen(PROCESS_FILE_SUFFIX));
    snprintf(name, sizeof name, "%.*s" OBSERVED_FILE_SUFFIX, stem, process->name);
    int descriptor = openat(process->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return NULL;

    process_header header = {0};
    memcpy(&header, &process->header, offsetof(process_header, command));
    checked_set(&header.keep_ns, checked_get(&process->header.keep_ns));
    remote_file *file = remote_file_start(descriptor, &header);
    if (!file)
        unlinkat(process->directory, name, 0);
    return file;
}

uint32_t wait_file_object(wait_objects *objects, record_log *log, uint64_t time_ns, frame lock,
                          const char *path)
{
    size_t length = strlen(path);
    uint64_t key = lock ?: hash_bytes(path, length);
    uint32_t number = map_get(&objects->numbers, !lock, key);
    if (number == MAP_ABSENT && objects->numbers.count < MAX_OBJECTS)
        number = map_intern(&objects->numbers, !lock, key, (uint32_t)objects->numbers.count + 1);
    if (number == MAP_ABSENT)
        return 0;
    uint32_t *logged = array_slot(&objects->logged_parts, number);
    if (*logged == log->part + 1)
        return number;
    uint8_t *at = log_begin_at(log, RECORD_WAIT_OBJECT, 4 * MAX_NUMBER_BYTES + length, time_ns);
    if (!at)
        return 0;
    *logged = log->part + 1;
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
