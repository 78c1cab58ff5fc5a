#include "symbols/jit_map.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "symbols/input_file.h"

#define BLANKS " \t"
#define MAX_MAP_BYTES (1LL << 30)

/* Files are stamped by a clock that moves once a tick. */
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

static range_list parse(decoder content, const char *path, const notebook *notes)
{
    range_list list = {0};
    char *line = (char *)content.at, *end = (char *)content.end;
    if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        line += strlen(BYTE_ORDER_MARK);

    for (size_t number = 1, length; line < end; line += length + 1) {
        length = strcspn(line, "\r\n");
        bool ends_line = line[length] == '\n';
        line[length] = '\0';
        code_range range = {.order = list.ranges.count};
        /* The compiler may be in the middle of writing the last line. */
        if (parse_line(line, &range))
            range_list_add(&list, &range);
        else if (line[strspn(line, BLANKS)] && line + length < end)
            notes_add(notes, NOTES_WARNING,
                      "%s: line %zu is not 'START SIZE NAME'; such lines are skipped", path,
                      number);
        number += ends_line;
    }
    return list;
}

range_list jit_map_read(const symbols_process *process, arena *memory, const notebook *notes)
{
    struct utsname system;
    if (uname(&system) != 0 || strcmp(system.nodename, process->host) != 0)
        return (range_list){0};

    const char *path = arena_format(memory, "/tmp/perf-%d.map", process->pid);
    struct stat status;
    int file = input_file_open(path, O_NOFOLLOW, &status);
    if (file < 0 && errno == ENOENT)
        return (range_list){0};
    const char *reason = file < 0 ? strerror(errno) : reason_to_distrust(&status, process);
    if (!reason)
        return parse(input_file_read(file, &status, memory), path, notes);

    notes_add(notes, NOTES_WARNING, "%s is ignored: %s", path, reason);
    if (file >= 0)
        close(file);
    return (range_list){0};
}
