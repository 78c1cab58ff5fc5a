#include "synth/background/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "synth/runtime/mixer.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STAT_PARENT = 4,
    STAT_MINOR_FAULTS = 10,
    STAT_CHILD_MINOR_FAULTS,
    STAT_MAJOR_FAULTS,
    STAT_CHILD_MAJOR_FAULTS,
    STAT_USER,
    STAT_SYSTEM,
    STAT_CHILD_USER,
    STAT_CHILD_SYSTEM,
    STAT_RESIDENT = 24,
    STAT_IGNORED_SIGNALS = 33,
    STAT_FIELDS
};

static bool read_fields(pid_t id, uint64_t fields[STAT_FIELDS])
{
    char path[32], line[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, line, sizeof line - 1);
    close(file);
    line[size > 0 ? size : 0] = '\0';
    /* The process name may contain ')', so search from the end. A dead process's usage is already
     * in its parent's. */
    char *at = strrchr(line, ')');
    if (!at || strlen(at) < strlen(") S ") || at[2] == 'X')
        return false;
    at += strlen(") S ");
    for (unsigned i = STAT_PARENT; i < STAT_FIELDS; i++)
        fields[i] = strtoull(at, &at, 10);
    return true;
}

static bool read_member(tree_member *member)
{
    uint64_t field[STAT_FIELDS];
    if (!read_fields(member->id, field))
        return false;
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    double own = (double)(field[STAT_USER] + field[STAT_SYSTEM]) * tick;
    clockid_t finer;
    struct timespec time;
    if (clock_getcpuclockid(member->id, &finer) == 0 && clock_gettime(finer, &time) == 0)
        own = (double)clock_ns_of(time) / NS_PER_SECOND;
    member->parent = (pid_t)field[STAT_PARENT];
    member->discards_children = field[STAT_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1;
    member->usage =
        (load_usage){own + (double)(field[STAT_CHILD_USER] + field[STAT_CHILD_SYSTEM]) * tick,
                     (double)(field[STAT_SYSTEM] + field[STAT_CHILD_SYSTEM]) * tick,
                     (double)(field[STAT_MINOR_FAULTS] + field[STAT_CHILD_MINOR_FAULTS] +
                              field[STAT_MAJOR_FAULTS] + field[STAT_CHILD_MAJOR_FAULTS]),
                     (double)field[STAT_RESIDENT] * getpagesize(), 0};
    return true;
}

static const tree_member *find_member(const process_tree *tree, pid_t id)
{
    array_each(member, &tree->members)
        if (member->id == id)
            return member;
    return NULL;
}

/* Adds a process, after its ancestors, if it descends from us. One that does not is remembered in
 * `unrelated`, since that never changes. */
static bool adopt(process_tree *tree, map *unrelated, pid_t id) // NOLINT(misc-no-recursion)
{
    if (id == getpid() || find_member(tree, id))
        return true;
    uint64_t field[STAT_FIELDS];
    bool may_be_ours = map_get(&tree->unrelated, 0, (uint64_t)id) == MAP_ABSENT &&
                       map_get(unrelated, 0, (uint64_t)id) == MAP_ABSENT;
    for (pid_t tried = 0;
         may_be_ours && read_fields(id, field) && (pid_t)field[STAT_PARENT] != tried;) {
        /* If the parent has just died, the process has a new one: read it again. */
        tried = (pid_t)field[STAT_PARENT];
        if (adopt(tree, unrelated, tried)) {
            array_push(&tree->members, (tree_member){.id = id, .parent = tried});
            return true;
        }
    }
    map_intern(unrelated, 0, (uint64_t)id, 0);
    return false;
}

static void search(process_tree *tree)
{
    DIR *all = opendir("/proc");
    if (!all)
        return;
    map unrelated = {0};
    for (const struct dirent *entry; (entry = readdir(all));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            adopt(tree, &unrelated, id);
    }
    closedir(all);
    map_free(&tree->unrelated);
    tree->unrelated = unrelated;
}

/* However many processes the machine has, searching takes at most 1% of a core. */
static void search_when_due(process_tree *tree)
{
    uint64_t now = clock_now_ns(CLOCK_MONOTONIC);
    if (now < tree->next_search_ns)
        return;
    bool is_first = !tree->next_search_ns; /* Only the first search reads every process. */
    uint64_t before = clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
    search(tree);
    tree->next_search_ns =
        now + (is_first ? 0 : (clock_now_ns(CLOCK_THREAD_CPUTIME_ID) - before) * 100);
}

static load_usage usage_of(int who)
{
    load_usage used = kernel_usage(who);
    used.memory = 0;
    return used;
}

static void add_totals(load_usage *sum, load_usage part)
{
    sum->cpu += part.cpu;
    sum->system += part.system;
    sum->faults += part.faults;
}

load_usage process_tree_usage(process_tree *tree)
{
    search_when_due(tree);
    load_usage sum = usage_of(RUSAGE_CHILDREN);
    size_t count = tree->members.count;
    tree->members.count = 0;
    for (size_t i = 0; i < count; i++) {
        tree_member member = tree->members.items[i];
        if (read_member(&member)) {
            add_totals(&sum, member.usage);
            sum.memory += member.usage.memory;
            tree->members.items[tree->members.count++] = member;
            continue;
        }
        const tree_member *parent = find_member(tree, member.parent);
        if (parent && parent->discards_children)
            add_totals(&tree->discarded, member.usage);
    }
    add_totals(&sum, tree->discarded);
    return sum;
}

load_usage process_tree_own_usage(void)
{
    return usage_of(RUSAGE_SELF);
}

/* Also resumes any that is stopped. */
static void signal_all(process_tree *tree, int number)
{
    tree->members.count = 0; /* Start afresh: a dead member's pid may have been reused. */
    search(tree);
    array_each(member, &tree->members) {
        kill(member->id, number);
        kill(member->id, SIGCONT);
    }
}

static bool has_children(void)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        continue;
    return ended == 0;
}

/* Processes get GRACE_MS to clean up. After that they are killed at every look, since they may fork
 * meanwhile. One that is still there after PATIENCE_MS cannot be killed by us. */
bool process_tree_end(process_tree *tree)
{
    enum { LOOK_MS = 10, GRACE_MS = 1000, PATIENCE_MS = 5000 };
    signal_all(tree, SIGTERM);
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    for (; has_children(); poll(NULL, 0, LOOK_MS)) {
        uint64_t waited_ms = (clock_now_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_MS;
        if (waited_ms > GRACE_MS)
            signal_all(tree, SIGKILL);
        if (waited_ms > PATIENCE_MS)
            return false;
    }
    return true;
}

bool process_tree_is_visible(void)
{
    char name[16] = "";
    return readlink("/proc/self", name, sizeof name - 1) > 0 && strtol(name, NULL, 10) == getpid();
}
