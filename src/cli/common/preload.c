#include "cli/common/preload.h"

#include <errno.h>
#include <fnmatch.h>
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
#include "session/heap_link.h"

#define AGENT_NAME "libsect.so"

/* The loader splits LD_PRELOAD at these, expands $NAME, and has no way to quote either. */
#define SEPARATORS " :"
#define UNQUOTABLE SEPARATORS "$"

bool preload_find_part(const char *relative, char path[PATH_MAX], failure *why)
{
    char executable[PATH_MAX];
    if (!realpath("/proc/self/exe", executable))
        return fail(why, "cannot tell where sect is installed (%s): mount /proc", strerror(errno));
    text part = text_in(path, PATH_MAX);
    text_add(&part, dirname(dirname(executable)));
    text_add(&part, part.length > 1 ? "/" : "");
    text_add(&part, relative);
    return true;
}

bool preload_find_agent(char path[PATH_MAX], failure *why)
{
    if (!preload_find_part("lib/" AGENT_NAME, path, why))
        return false;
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

/* The link stays for later runs, and for processes that outlive this one. */
const char *preload_plain_path(arena *memory, const char *path, failure *why)
{
    if (!strpbrk(path, UNQUOTABLE))
        return path;
    const char *temporary = getenv("TMPDIR");
    if (!temporary || temporary[0] != '/' || strpbrk(temporary, UNQUOTABLE))
        temporary = "/tmp";
    const char *directory = arena_format(memory, "%s/sect-%u-%016" PRIx64, temporary, geteuid(),
                                         hash_bytes(path, strlen(path)));
    const char *link = arena_format(memory, "%s/%s", directory, text_base_name(path));
    mkdir(directory, 0755);
    if (is_private_directory(directory) && (symlink(path, link) == 0 || leads_to(link, path)))
        return link;
    fail(why, "LD_PRELOAD cannot hold the path %s, and %s cannot link to it: set TMPDIR", path,
         link);
    return NULL;
}

bool preload_add_agent(failure *why)
{
    char agent[PATH_MAX] = "";
    if (!preload_find_agent(agent, why))
        return false;
    arena memory = {0};
    const char *entry = preload_plain_path(&memory, agent, why);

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

/* A sanitizer's runtime refuses to start unless it is the first. */
static bool is_sanitizer(const char *library)
{
    return fnmatch("lib*san[.-]*", text_base_name(library), 0) == 0;
}

bool preload_add_heap(failure *why)
{
    char path[PATH_MAX] = "";
    if (!preload_find_part("lib/" HEAP_LIBRARY_FILE, path, why))
        return false;
    if (access(path, R_OK))
        return fail(why, "cannot read %s (%s): keep bin/ and lib/ together, or reinstall", path,
                    strerror(errno));
    arena memory = {0};
    const char *entry = preload_plain_path(&memory, path, why), *before = "", *after = "";
    char *rest = arena_format(&memory, "%s", getenv("LD_PRELOAD") ?: "");
    for (const char *library; (library = strsep(&rest, SEPARATORS));)
        if (is_sanitizer(library))
            before = arena_format(&memory, "%s%s:", before, library);
        else if (*library && strcmp(text_base_name(library), HEAP_LIBRARY_FILE))
            after = arena_format(&memory, "%s:%s", after, library);
    if (entry)
        setenv("LD_PRELOAD", arena_format(&memory, "%s%s%s", before, entry, after), true);
    arena_free(&memory);
    return entry != NULL;
}
