#include "format/run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "format/recording.h"
#include "format/trace.h"

const run_kind run_recording = {RECORDING_RUN_MAGIC, RECORDING_VERSION, ".sect",
                                "recording",         "sect record",     "sect report"};
const run_kind run_trace = {TRACE_RUN_MAGIC, TRACE_VERSION, ".trace",
                            "trace",         "sect trace",  "sect mem report"};

static bool is_empty_and_ours(int directory)
{
    struct stat status;
    if (fstat(directory, &status) || status.st_uid != geteuid())
        return false;

    alignas(struct dirent64) char entries[1024];
    ssize_t length;
    while ((length = getdents64(directory, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
                return false;
            at += entry->d_reclen;
        }
    }
    return length == 0;
}

/* Returns 0 or an error number. Of two runs that race for a directory, one gets EEXIST. */
static int write_run_file(const run_kind *kind, int directory)
{
    char buffer[64];
    text line = TEXT_IN(buffer);
    text_add(&line, kind->magic);
    text_add(&line, " ");
    text_add_decimal(&line, kind->version, 0);
    text_add(&line, "\n");

    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < line.length)
        return EFBIG; /* Trying would raise SIGXFSZ. */
    int file = openat(directory, RECORDING_RUN_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    int error = write(file, line.bytes, line.length) < 0 ? errno : 0;
    close(file);
    if (error)
        unlinkat(directory, RECORDING_RUN_FILE, 0);
    return error;
}

static int claim(const run_kind *kind, const char *path)
{
    bool created = mkdir(path, 0700) == 0;
    if (!created && errno != EEXIST)
        return errno;
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return errno == ENOTDIR || errno == ELOOP || errno == EACCES ? EEXIST : errno;
    int error = created || is_empty_and_ours(directory) ? write_run_file(kind, directory) : EEXIST;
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

run_claim_result run_claim_for(const run_kind *kind, run_identity *run, const char *path,
                               failure *why)
{
    int error = make_absolute(path, run->directory);
    if (!error)
        error = claim(kind, run->directory);
    if (!error)
        return RUN_CLAIMED;
    if (error == EEXIST) {
        fail(why, "%.512s already exists: remove it, or choose another output", path);
        return RUN_OCCUPIED;
    }
    fail(why, "cannot create %.512s (%s): choose another output", path, strerrordesc_np(error));
    return RUN_FAILED;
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

void run_add_default_path_for(const run_kind *kind, text *out, const char *program, pid_t pid)
{
    enum { MAX_NAME_BYTES = 200 };
    const char *name = text_base_name(program);
    name += strspn(name, "-."); /* Neither a flag nor a hidden file. */
    text_add_bytes(out, name, strnlen(name, MAX_NAME_BYTES));
    text_add(out, *name ? "." : "program.");
    text_add_decimal(out, (uint64_t)pid, 0);
    text_add(out, kind->suffix);
}

void run_add_default_path(text *out, const char *program, pid_t pid)
{
    run_add_default_path_for(&run_recording, out, program, pid);
}

uint64_t run_hash_output(const char *output)
{
    return output && *output ? hash_bytes(output, strlen(output)) : 0;
}

void run_add_value(text *out, const run_identity *run)
{
    text_add_decimal(out, (uint64_t)run->reporter, 0);
    text_add(out, ":");
    text_add_hex(out, run->output_hash);
    text_add(out, ":");
    text_add(out, run->directory);
}

bool run_parse_value(const char *value, run_identity *run)
{
    char *rest;
    run->reporter = (pid_t)strtol(value, &rest, 10);
    if (*rest != ':')
        return false;
    run->output_hash = strtoull(rest + 1, &rest, 16);
    if (strncmp(rest, ":/", 2))
        return false;
    text directory = TEXT_IN(run->directory);
    text_add(&directory, rest + 1);
    return !directory.overflowed;
}
