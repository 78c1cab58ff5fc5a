#include "session/run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/macros.h"
#include "base/system_call.h"
#include "format/recording.h"
#include "format/trace.h"

const run_kind run_recording = {RECORDING_RUN_MAGIC, RECORDING_VERSION, ".sect",
                                "recording",         "sect record",     "sect report"};
const run_kind run_trace = {TRACE_RUN_MAGIC, TRACE_VERSION, ".trace",
                            "trace",         "sect trace",  "sect mem report"};

enum { RUN_FILE_SIZE = 128 };

long run_count_entries(int directory, long limit)
{
    alignas(struct dirent64) char entries[1024];
    long count = 0;
    ssize_t length = 0;
    while (count < limit && (length = getdents64(directory, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            count += strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
            at += entry->d_reclen;
        }
    }
    return length < 0 ? -1 : MIN(count, limit);
}

static bool is_ours(int directory)
{
    struct stat status;
    return fstat(directory, &status) == 0 && status.st_uid == geteuid();
}

/* Returns 0 or an error number. Of two runs that race for a directory, one gets EEXIST. */
static int write_run_file(int directory, const text *content)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < content->length)
        return EFBIG; /* Trying would raise SIGXFSZ. */
    int file = openat(directory, RECORDING_RUN_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    int error = write(file, content->bytes, content->length) < 0 ? errno : 0;
    close(file);
    if (error)
        unlinkat(directory, RECORDING_RUN_FILE, 0);
    return error;
}

/* The file is empty for a moment after its creation. NFS looks again only when it is opened. */
static bool run_file_has(int directory, const text *content)
{
    enum { PAUSE_NS = 5 * 1000 * 1000, MAX_PAUSES = 2000 };
    char found[RUN_FILE_SIZE];
    ssize_t length = 0;
    for (unsigned i = 0; length == 0 && i < MAX_PAUSES; i++) {
        if (i)
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        int file = openat(directory, RECORDING_RUN_FILE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (file < 0)
            return false;
        length = read(file, found, sizeof found);
        close(file);
    }
    return length == (ssize_t)content->length && !memcmp(found, content->bytes, content->length);
}

static int claim(run_identity *run, const text *content, bool is_shared)
{
    const char *path = run->directory;
    bool created = mkdir(path, 0700) == 0;
    if (!created && errno != EEXIST)
        return errno;
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return errno == ENOTDIR || errno == ELOOP || errno == EACCES ? EEXIST : errno;
    bool may_enter = created || is_ours(directory);
    bool is_free = created || (may_enter && run_count_entries(directory, 1) == 0);
    int error = is_free ? write_run_file(directory, content) : EEXIST;
    run->is_founder = !error;
    if (error == EEXIST && is_shared && may_enter && run_file_has(directory, content))
        error = 0;
    close(directory);
    if (error && created)
        rmdir(path);
    return error;
}

static int make_absolute(const char *path, char result[PATH_MAX])
{
    enum { ROOM_FOR_FILE_NAMES = 64 };
    text out = text_in(result, PATH_MAX - ROOM_FOR_FILE_NAMES);
    if (path[0] != '/') {
        if (!getcwd(result, out.size))
            return errno;
        out.length = strlen(result);
        text_add(&out, out.length > 1 ? "/" : "");
    }
    text_add(&out, path + (strncmp(path, "./", 2) ? 0 : 2));
    /* A final slash would make open() follow a symbolic link. */
    while (out.length > 1 && result[out.length - 1] == '/')
        result[--out.length] = '\0';
    return out.overflowed ? ENAMETOOLONG : 0;
}

run_claim_result run_claim_outcome(int error, const char *path, failure *why)
{
    if (!error)
        return RUN_CLAIMED;
    if (error == EEXIST) {
        fail(why, "%.512s already exists: remove it, or choose another output", path);
        return RUN_OCCUPIED;
    }
    fail(why, "cannot create %.512s (%s): choose another output", path, strerrordesc_np(error));
    return RUN_FAILED;
}

static run_claim_result claim_path(const run_kind *kind, run_identity *run, const char *path,
                                   const char *line, failure *why)
{
    char buffer[RUN_FILE_SIZE];
    text content = TEXT_IN(buffer);
    text_add(&content, kind->magic);
    text_add(&content, " ");
    text_add_decimal(&content, kind->version, 0);
    text_add(&content, "\n");
    text_add(&content, line);
    run->mounts = run_mounts_of("/proc/self");
    int error = make_absolute(path, run->directory) ?: claim(run, &content, *line != 0);
    return run_claim_outcome(error, path, why);
}

run_claim_result run_claim_for(const run_kind *kind, run_identity *run, const char *path,
                               failure *why)
{
    return claim_path(kind, run, path, "", why);
}

run_claim_result run_claim_shared(run_identity *run, const char *path, const char *line,
                                  failure *why)
{
    return claim_path(&run_recording, run, path, line, why);
}

run_claim_result run_claim(run_identity *run, const char *path, failure *why)
{
    return run_claim_for(&run_recording, run, path, why);
}

void run_give_up(const run_identity *run, bool existed)
{
    char buffer[PATH_MAX];
    text path = TEXT_IN(buffer);
    text_add(&path, run->directory);
    text_add(&path, "/" RECORDING_RUN_FILE);
    unlink(buffer);
    if (!existed)
        rmdir(run->directory);
}

void run_add_program(text *out, const char *program)
{
    enum { MAX_NAME_BYTES = 200 };
    const char *name = text_base_name(program);
    name += strspn(name, "-."); /* Neither a flag nor a hidden file. */
    text_add_bytes(out, name, strnlen(name, MAX_NAME_BYTES));
    text_add(out, *name ? "." : "program.");
}

void run_add_default_path_for(const run_kind *kind, text *out, const char *program, pid_t pid)
{
    run_add_program(out, program);
    text_add_decimal(out, (uint64_t)pid, 0);
    text_add(out, kind->suffix);
}

void run_add_default_path(text *out, const char *program, pid_t pid)
{
    run_add_default_path_for(&run_recording, out, program, pid);
}

uint64_t run_mounts_of(const char *process)
{
    static const char *const links[] = {"/ns/mnt", "/root"};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        char buffer[64];
        text path = TEXT_IN(buffer);
        text_add(&path, process);
        text_add(&path, links[i]);
        struct stat status = {0};
        sys(newfstatat, AT_FDCWD, buffer, &status, 0);
        hash = hash_mix(hash_mix(hash + status.st_dev) + status.st_ino);
    }
    return hash;
}

uint64_t run_hash_output(const char *output)
{
    return output && *output ? hash_bytes(output, strlen(output)) : 0;
}

enum { VALUE_NUMBERS = 9 };

void run_add_value(text *out, const run_identity *run)
{
    uint64_t numbers[VALUE_NUMBERS] = {
        (uint32_t)run->reporter, run->output_hash, run->place,  (uint32_t)run->rank, run->is_job,
        run->known_filters,      run->forbidden,   run->mounts, run->stop_wall_ns};
    for (size_t i = 0; i < VALUE_NUMBERS; i++) {
        text_add_hex(out, numbers[i]);
        text_add(out, ":");
    }
    text_add(out, run->directory);
}

bool run_parse_value(const char *value, run_identity *run)
{
    uint64_t numbers[VALUE_NUMBERS];
    for (size_t i = 0; i < VALUE_NUMBERS; i++) {
        char *rest;
        numbers[i] = strtoull(value, &rest, 16);
        if (*rest != ':')
            return false;
        value = rest + 1;
    }
    run->reporter = (pid_t)numbers[0];
    run->output_hash = numbers[1];
    run->place = numbers[2];
    run->rank = (int32_t)numbers[3];
    run->is_job = numbers[4];
    run->known_filters = (uint32_t)numbers[5];
    run->forbidden = (uint32_t)numbers[6];
    run->mounts = numbers[7];
    run->stop_wall_ns = numbers[8];
    text directory = TEXT_IN(run->directory);
    text_add(&directory, value);
    return *value == '/' && !directory.overflowed;
}
