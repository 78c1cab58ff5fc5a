#include "observer/agent_signs.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/system_call.h"
#include "base/text.h"
#include "observer/process_status.h"

/* Whether an entry of the file starts with `start` and names the agent. */
static bool mentions_agent(pid_t pid, const char *name, char separator, const char *start)
{
    int file = process_status_open(pid, name);
    FILE *entries = file < 0 ? NULL : fdopen(file, "r");
    if (!entries)
        return false;
    char *entry = NULL;
    size_t size = 0;
    bool is_found = false;
    while (!is_found && getdelim(&entry, &size, separator, entries) > 0)
        is_found = text_starts_with(entry, start) && strstr(entry, AGENT_NAME);
    free(entry);
    fclose(entries);
    return is_found;
}

/* A server may have written its title over its environment. */
bool agent_signs_in(pid_t pid, bool (*enters)(const char *path))
{
    char program[32];
    snprintf(program, sizeof program, "/proc/%d/exe", pid);
    return (mentions_agent(pid, "environ", '\0', "LD_PRELOAD=") ||
            mentions_agent(pid, "maps", '\n', "")) &&
           enters(program);
}

bool agent_signs_is_64_bit(pid_t pid)
{
    unsigned char start[EI_NIDENT] = {0};
    int file = process_status_open(pid, "exe");
    if (file < 0)
        return false;
    (void)!read(file, start, sizeof start);
    close(file);
    return start[EI_CLASS] == ELFCLASS64;
}

/* glibc gives each of its threads a list of robust mutexes as it starts. */
bool agent_signs_is_raw_thread(pid_t tid)
{
    void *list = NULL;
    size_t size;
    return sys(get_robust_list, tid, &list, &size) == 0 && !list;
}
