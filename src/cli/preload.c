#include "cli/preload.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/text.h"

#define AGENT_NAME "libsect.so"

/* The loader splits LD_PRELOAD at these, expands $NAME, and has no way to quote either. */
#define SEPARATORS " :"
#define UNQUOTABLE SEPARATORS "$"

bool preload_find_agent(char path[PATH_MAX], failure *why)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return fail(why, "cannot tell where sect is installed (%s): mount /proc", strerror(errno));
    text agent = text_in(path, PATH_MAX);
    text_add(&agent, dirname(dirname(executable)));
    text_add(&agent, agent.length > 1 ? "/lib/" AGENT_NAME : "lib/" AGENT_NAME);
    return access(path, R_OK) == 0 ||
           fail(why, "cannot read the agent %s (%s): keep bin/ and lib/ together, or reinstall",
                path, strerror(errno));
}

static bool is_private_directory(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static bool leads_to(const char *link, const char *target)
{
    char found[PATH_MAX] = "";
    return readlink(link, found, sizeof found - 1) > 0 && strcmp(found, target) == 0;
}

/* A link to `agent` that LD_PRELOAD can hold, or NULL. It stays for later runs, and for processes
 * that outlive this one. */
static const char *link_plainly(arena *memory, const char *agent, failure *why)
{
    const char *temporary = getenv("TMPDIR");
    if (!temporary || temporary[0] != '/' || strpbrk(temporary, UNQUOTABLE))
        temporary = "/tmp";
    const char *directory = arena_format(memory, "%s/sect-%u-%016" PRIx64, temporary, geteuid(),
                                         hash_bytes(agent, strlen(agent)));
    const char *link = arena_format(memory, "%s/" AGENT_NAME, directory);
    mkdir(directory, 0755);
    if (is_private_directory(directory) && (symlink(agent, link) == 0 || leads_to(link, agent)))
        return link;
    fail(why, "LD_PRELOAD cannot hold the path %s, and %s cannot link to it: set TMPDIR", agent,
         link);
    return NULL;
}

bool preload_add_agent(failure *why)
{
    char agent[PATH_MAX] = "";
    if (!preload_find_agent(agent, why))
        return false;
    arena memory = {0};
    const char *entry = strpbrk(agent, UNQUOTABLE) ? link_plainly(&memory, agent, why) : agent;

    const char *kept = "";
    char *rest = arena_format(&memory, "%s", getenv("LD_PRELOAD") ?: "");
    for (const char *library; (library = strsep(&rest, SEPARATORS));)
        if (*library && strcmp(text_base_name(library), AGENT_NAME))
            kept = arena_format(&memory, "%s%s:", kept, library);
    if (entry)
        setenv("LD_PRELOAD", arena_format(&memory, "%s%s", kept, entry), true);
    arena_free(&memory);
    return entry != NULL;
}
