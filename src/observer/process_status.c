#include "observer/process_status.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/text.h"

/* The fields of "stat", numbered as in proc(5). */
enum {
    STATE = 3,
    PARENT = 4,
    FLAGS = 9,
    MINOR_FAULTS = 10,
    MAJOR_FAULTS = 12,
    SYSTEM_TICKS = 15,
    BIRTH = 22,
    CODE_START = 26,
    CODE_END = 27,
    STACK_START = 28,
    WAIT_STATUS = 52,
    FIELDS
};

/* The kernel's PF_* flags. */
enum { IS_EXITING = 0x4, HAS_NOT_EXECUTED = 0x40, IS_KERNEL = 0x200000 };

int process_status_open(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int process_status_open_thread(pid_t pid, pid_t tid, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "task/%d/%s", tid, name);
    return process_status_open(pid, path);
}

bool process_status_parse(int file, task_status *status)
{
    char line[1200]; /* Each of 52 fields can have 20 digits. */
    ssize_t length = pread(file, line, sizeof line - 1, 0);
    line[MAX(length, 0)] = '\0';
    char *name = strchr(line, '('), *at = strrchr(line, ')');
    if (!name || !at || strlen(at) < strlen(") R "))
        return false;
    *status = (task_status){.has_ended = at[2] == 'Z' || at[2] == 'X'};
    snprintf(status->name, sizeof status->name, "%.*s", (int)(at - name - 1), name + 1);
    uint64_t fields[FIELDS];
    at += strlen(") R");
    for (unsigned i = STATE + 1; i < FIELDS; i++)
        fields[i] = strtoull(at, &at, 10);
    status->is_ending = fields[FLAGS] & IS_EXITING;
    status->is_forked = fields[FLAGS] & HAS_NOT_EXECUTED;
    status->is_kernel = fields[FLAGS] & IS_KERNEL;
    status->parent = (pid_t)fields[PARENT];
    status->birth = fields[BIRTH];
    status->faults = fields[MINOR_FAULTS] + fields[MAJOR_FAULTS];
    status->major_faults = fields[MAJOR_FAULTS];
    status->system_ns = fields[SYSTEM_TICKS] * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    status->wait_status = (int)fields[WAIT_STATUS];
    status->is_unreadable = fields[CODE_END] == 1; /* The kernel's way to hide an address. */
    if (status->is_unreadable || (fields[STACK_START] && fields[CODE_END]))
        status->program = hash_bytes(&fields[CODE_START], 3 * sizeof *fields);
    return true;
}

static bool is_alive(pid_t pid, pid_t tid, task_status *status)
{
    int file = process_status_open_thread(pid, tid, "stat");
    if (file < 0)
        return false;
    bool is_there = process_status_parse(file, status);
    close(file);
    return is_there && !status->has_ended;
}

pid_t process_status_read(pid_t pid, task_status *status)
{
    *status = (task_status){0};
    if (is_alive(pid, pid, status))
        return pid;
    task_status main = *status;
    pid_t found = 0;
    pid_list threads = process_status_threads(pid);
    array_each(tid, &threads)
        if (!found && is_alive(pid, *tid, status))
            found = *tid;
    array_free(&threads);
    status->birth = main.birth;
    status->is_forked = main.is_forked;
    return found;
}

uint64_t process_status_number(pid_t pid, const char *label, unsigned index)
{
    int file = process_status_open(pid, "status");
    FILE *lines = file < 0 ? NULL : fdopen(file, "r");
    if (!lines)
        return 0;
    uint64_t number = 0;
    for (char line[256]; fgets(line, sizeof line, lines);) {
        if (!text_starts_with(line, label) || line[strlen(label)] != ':')
            continue;
        char *at = line + strlen(label) + 1;
        for (unsigned i = 0; i <= index && *at == '\t'; i++)
            number = strtoull(at, &at, 10);
        break;
    }
    fclose(lines);
    return number;
}

uint64_t process_status_resident_bytes(int file)
{
    char line[128];
    ssize_t length = pread(file, line, sizeof line - 1, 0);
    line[MAX(length, 0)] = '\0';
    return strtoull(strchrnul(line, ' '), NULL, 10) * (uint64_t)getpagesize();
}

uint64_t process_status_cpu_ns(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    return clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time) ? 0 : clock_ns_of(time);
}

/* A seccomp filter might kill us for a call this new. */
int process_status_pin(pid_t pid)
{
    enum { CALL_PIDFD_OPEN = 434 }; /* Newer than the oldest headers that sect builds with. */
    return prctl(PR_GET_SECCOMP) ? -1 : (int)syscall(CALL_PIDFD_OPEN, pid, 0);
}

/* /proc knows until the parent has waited for it, and the pin from then on. */
bool process_status_was_killed(pid_t pid, int pin)
{
    task_status status;
    int file = process_status_open(pid, "stat");
    bool is_there = process_status_parse(file, &status);
    close(file);
    enum { ABOUT_EXIT = 1 << 3 };
    struct { /* The kernel's pidfd_info. */
        uint64_t mask, group;
        uint32_t ids[11];
        int32_t wait_status;
    } info = {.mask = ABOUT_EXIT};
    if (!ioctl(pin, _IOWR(0xff, 11, info), &info) && info.mask & ABOUT_EXIT)
        return WIFSIGNALED(info.wait_status);
    return is_there && status.is_ending && WIFSIGNALED(status.wait_status);
}

pid_list process_status_threads(pid_t pid)
{
    pid_list threads = {0};
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *listing = opendir(path);
    if (!listing)
        return threads;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (*entry->d_name != '.')
            array_push(&threads, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(listing);
    return threads;
}

pid_list process_status_children(pid_t pid)
{
    pid_list children = {0}, threads = process_status_threads(pid);
    char *word = NULL;
    size_t size = 0;
    array_each(tid, &threads) {
        int file = process_status_open_thread(pid, *tid, "children");
        FILE *list = file < 0 ? NULL : fdopen(file, "r");
        while (list && getdelim(&word, &size, ' ', list) > 0)
            array_push(&children, (pid_t)strtol(word, NULL, 10));
        if (list)
            fclose(list);
    }
    free(word);
    array_free(&threads);
    return children;
}
