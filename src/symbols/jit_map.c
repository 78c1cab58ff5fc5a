#include "symbols/jit_map.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"
#include "base/units.h"
#include "symbols/input_file.h"

#define BLANKS " \t"
#define MAX_MAP_BYTES (1LL << 30)

/* A file's time comes from a clock that moves once a tick, which is 10 ms at most. */
#define STAMP_SLACK_NS (20 * NS_PER_MS)

/* Anyone may write to /tmp, and pids are used again. */
static const char *reason_to_distrust(const struct stat *status, const symbols_process *process)
{
    if (status->st_uid != geteuid() && status->st_uid != 0)
        return "it belongs to another user";
    if (input_file_modified_ns(status) + STAMP_SLACK_NS < process->start_wall_ns)
        return "it is older than the process";
    return status->st_size > MAX_MAP_BYTES ? "it is larger than 1 GiB" : NULL;
}

static bool parse_number(char **at, uint64_t *value)
{
    *at += strspn(*at, BLANKS);
    if (!isxdigit((unsigned char)**at))
        return false;
    errno = 0;
    *value = strtoull(*at, at, 16);
    return !errno && isblank((unsigned char)**at);
}

/* "START SIZE NAME". */
static bool parse_line(char *line, code_range *range)
{
    if (!parse_number(&line, &range->start) || !parse_number(&line, &range->size))
        return false;
    line += strspn(line, BLANKS);
    for (char *end = line + strlen(line); end > line && isblank((unsigned char)end[-1]);)
        *--end = '\0';
    range->name = line;
    return *line;
}

static void parse(jit_map *list, decoder content, const char *path, const module_notes *notes)
{
    char *line = (char *)content.at, *end = (char *)content.end;
    uint64_t start = list->read_bytes;
    if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        line += strlen(BYTE_ORDER_MARK);

    for (size_t length; line < end; line += length + 1) {
        length = strcspn(line, "\r\n");
        /* The compiler may be in the middle of writing the last line, so that is read again. */
        bool is_whole = line + length < end, is_line_feed = line[length] == '\n';
        if (is_whole)
            list->read_bytes = start + (uint64_t)(line + length + 1 - (char *)content.at);
        line[length] = '\0';
        code_range range = {.order = list->ranges.ranges.count};
        if (parse_line(line, &range))
            range_list_add(&list->ranges, &range);
        else if (line[strspn(line, BLANKS)] && is_whole)
            notes_add(notes, NOTES_WARNING,
                      "%s: line %zu is not 'START SIZE NAME'; such lines are skipped", path,
                      list->read_lines + 1);
        list->read_lines += is_line_feed;
    }
}

bool jit_map_read(jit_map *list, const symbols_process *process, arena *memory,
                  const module_notes *notes)
{
    struct utsname system;
    if (uname(&system) != 0 || strcmp(system.nodename, process->host) != 0)
        return false;

    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", process->pid);
    struct stat status;
    int file = input_file_open(path, O_NOFOLLOW, &status);
    if (file < 0 && errno == ENOENT)
        return false;
    const char *reason = file < 0 ? strerror(errno) : reason_to_distrust(&status, process);
    if (reason)
        notes_add(notes, NOTES_WARNING, "%s is ignored: %s", path, reason);
    if (reason || (uint64_t)status.st_size == list->seen_bytes) {
        if (file >= 0)
            close(file);
        return false;
    }
    if ((uint64_t)status.st_size < list->seen_bytes) /* A JVM writes the whole file anew. */
        list->read_bytes = list->read_lines = 0;
    list->seen_bytes = (uint64_t)status.st_size;
    status.st_size -= lseek(file, (off_t)list->read_bytes, SEEK_SET);
    parse(list, input_file_read(file, &status, memory), path, notes);
    return true;
}

const char *jit_map_remedy(const char *program)
{
    static const char *const remedies[][2] = {
        {"node*", "node --perf-basic-prof"},
        {"deno", "deno --v8-flags=--perf-basic-prof"},
        {"chrom*", "--js-flags=--perf-basic-prof"},
        {"java", "java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
        {"dotnet", "DOTNET_PerfMapEnabled=1"},
        {"mono*", "mono --jitmap"},
        {"beam*", "erl +JPperf map"},
        {"ruby*", "ruby --yjit-perf=map"},
        {"php*", "php -d opcache.jit_debug=0x10"},
        {"wasmtime", "wasmtime --profile=perfmap"},
        {"luajit*", "a LuaJIT built with LUAJIT_USE_PERFTOOLS"},
        {"qemu-*", "qemu -perfmap"},
    };
    for (size_t i = 0; program && i < COUNT_OF(remedies); i++)
        if (fnmatch(remedies[i][0], program, 0) == 0)
            return remedies[i][1];
    return "/tmp/perf-PID.map";
}
