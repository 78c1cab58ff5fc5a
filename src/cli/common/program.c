#include "cli/common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"

#ifdef __x86_64__
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

/* The kernel's limits on a #! line, and on scripts that interpret scripts. */
enum { SCRIPT_LINE_BYTES = 256, MAX_SCRIPT_DEPTH = 4 };

typedef struct {
    program_reach reach;
    const char *cause, *remedy;
} obstacle;

static const obstacle static_linking = {
    REACH_CHILDREN, "is statically linked",
    "link it dynamically (dynamic programs that it starts are recorded)"};
static const obstacle narrow_words = {REACH_NONE, "is a 32-bit program", "build it for 64 bits"};
static const obstacle other_processor = {REACH_NONE, "is built for another processor",
                                         "build it for this one"};
static const obstacle other_library = {REACH_NONE, "uses a C library other than glibc",
                                       "link it with glibc"};
static const obstacle set_user = {REACH_NONE, "is setuid", "record a copy without that bit"};
static const obstacle set_group = {REACH_NONE, "is setgid", "record a copy without that bit"};
static const obstacle capabilities = {REACH_NONE, "has file capabilities",
                                      "record a copy without them"};

/* 0, or the error that running `path` would give. */
static int check_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0 ? 0 : EACCES;
}

static int locate(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_runnable(path)
                                                               : ENAMETOOLONG;
    int error = ENOENT;
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", length ?: 1, length ? folder : ".", name) <
            PATH_MAX) {
            int found = check_runnable(path);
            if (!found)
                return 0;
            if (found == EACCES && access(path, F_OK) == 0)
                error = EACCES;
        }
        folder += length;
        if (!*folder)
            return error;
    }
}

/* The loader ignores LD_PRELOAD in a program that gains privileges. */
static const obstacle *privilege_obstacle(const char *path)
{
    struct stat status;
    struct statvfs mount;
    if (stat(path, &status) || statvfs(path, &mount) || (mount.f_flag & ST_NOSUID) ||
        prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return &set_user;
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
        return &set_group;
    return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ? &capabilities : NULL;
}

static bool is_glibc_loader(const char *path)
{
    const char *name = text_base_name(path);
    return !strncmp(name, "ld-linux", strlen("ld-linux")) || !strcmp(name, "ld.so");
}

/* The agent stays out of a program that needs none, as Go's are without cgo. */
static bool needs_libraries(Elf *elf, int segment_count)
{
    for (int i = 0; i < segment_count; i++) {
        GElf_Phdr segment;
        if (!gelf_getphdr(elf, i, &segment) || segment.p_type != PT_DYNAMIC)
            continue;
        Elf_Data *entries =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
        GElf_Dyn entry;
        for (int at = 0; gelf_getdyn(entries, at, &entry) && entry.d_tag != DT_NULL; at++)
            if (entry.d_tag == DT_NEEDED)
                return true;
    }
    return false;
}

static const obstacle *elf_obstacle(Elf *elf, int file, const char *path)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN))
        return NULL;
    if (header.e_ident[EI_CLASS] == ELFCLASS32)
        return &narrow_words;
    if (header.e_machine != NATIVE_MACHINE)
        return &other_processor;
    bool is_dynamic = needs_libraries(elf, header.e_phnum);
    for (int i = 0; is_dynamic && i < header.e_phnum; i++) {
        GElf_Phdr segment;
        char loader[PATH_MAX] = "";
        if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_INTERP &&
            pread(file, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0)
            return strstr(text_base_name(loader), "musl") ? &other_library : NULL;
    }
    return is_glibc_loader(path) ? NULL : &static_linking;
}

typedef struct {
    char first_bytes[SCRIPT_LINE_BYTES + 1];
    const obstacle *obstacle;
} file_facts;

static file_facts examine(const char *path)
{
    file_facts facts = {.obstacle = privilege_obstacle(path)};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return facts;
    if (read(file, facts.first_bytes, SCRIPT_LINE_BYTES) > 0 && !facts.obstacle) {
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(file, ELF_C_READ, NULL);
        facts.obstacle = elf_obstacle(elf, file, path);
        elf_end(elf);
    }
    close(file);
    return facts;
}

/* Sets `path` to what runs a script. `line` follows the #!, and is cut into words. */
static int locate_interpreter(char *line, char path[PATH_MAX])
{
    line[strcspn(line, "\n")] = '\0';
    const char *interpreter = strtok_r(line, " \t", &line) ?: "/bin/sh";
    const char *argument = strtok_r(NULL, " \t", &line);
    if (argument && !strcmp(text_base_name(interpreter), "env") && !locate(argument, path))
        return 0;
    snprintf(path, PATH_MAX, "%s", interpreter);
    return check_runnable(path);
}

static bool inspect(program *found, const char *name, failure *why)
{
    char interpreter[PATH_MAX] = "";
    file_facts facts = examine(found->path);
    found->is_elf = !strncmp(facts.first_bytes, ELFMAG, SELFMAG);
    for (int depth = 0; depth < MAX_SCRIPT_DEPTH && !strncmp(facts.first_bytes, "#!", 2); depth++) {
        int error = locate_interpreter(facts.first_bytes + 2, interpreter);
        if (error)
            return fail(why, "cannot run %s, the interpreter of %s (%s): correct its #! line",
                        interpreter, name, strerror(error));
        facts = examine(interpreter);
    }
    if (facts.obstacle) {
        found->reach = facts.obstacle->reach;
        found->is_observable =
            facts.obstacle == &static_linking || facts.obstacle == &other_library;
        found->stops_valgrind = found->reach == REACH_NONE && facts.obstacle != &other_library;
        fail(&found->obstacle, "cannot profile %s, because %s%s %s: %s", name,
             *interpreter ? "its interpreter " : "it", interpreter, facts.obstacle->cause,
             facts.obstacle->remedy);
    }
    return true;
}

bool program_find(program *found, const char *name, failure *why)
{
    *found = (program){0};
    int error = locate(name, found->path);
    if (!error)
        return inspect(found, name, why);
    if (error == EACCES)
        return fail(why, "cannot run %s (%s): make it executable", name, strerror(error));
    if (error != ENOENT || strchr(name, '/'))
        return fail(why, "cannot run %s (%s): check the path", name, strerror(error));
    if (check_runnable(name) == 0)
        return fail(why, "cannot find %s on PATH: did you mean ./%s?", name, name);
    return fail(why, "cannot find '%s' on PATH: check the name, or give its path", name);
}

bool program_takes_agent(const char *path)
{
    char resolved[PATH_MAX];
    return (realpath(path, resolved) && is_glibc_loader(resolved)) || !examine(path).obstacle;
}

void program_execute(const program *which, char **arguments, failure *why)
{
    (which->is_elf ? execv : execvp)(which->path, arguments);
    fail(why, "cannot run %s (%s): %s", arguments[0],
         errno == ENOENT ? "its loader is missing" : strerror(errno),
         errno == ENOENT || errno == ENOEXEC ? "build it for this machine" : "check the file");
}
