#include "fuzz/harness/command.h"

#include <getopt.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/harness/target.h"

enum { MAX_ARGUMENTS = 32 };

typedef struct {
    FILE **stream, *usual;
    char *text;
    size_t size;
} capture;

static void begin_capture(capture *kept, FILE **stream)
{
    *kept = (capture){.stream = stream, .usual = *stream};
    *stream = open_memstream(&kept->text, &kept->size);
}

static void end_capture(capture *kept)
{
    fclose(*kept->stream);
    *kept->stream = kept->usual;
}

static size_t count_errors(const char *lines)
{
    size_t count = 0;
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        count += strncmp(lines, "sect: warning: ", strlen("sect: warning: ")) != 0;
    return count;
}

static void check_json(const char *line, const capture *out)
{
    json_error_t error;
    json_t *parsed = json_loadb(out->text, out->size, JSON_REJECT_DUPLICATES, &error);
    expect(parsed, "'%s' prints no JSON (%s):\n%s", line, error.text, out->text);
    json_decref(parsed);
}

static void check(const char *line, int status, const capture *out, const capture *err)
{
    expect(status == EXIT_SUCCESS || (status == EXIT_FAILURE && count_errors(err->text) == 1),
           "'%s' ends with %d, and says:\n%s", line, status, err->text);
    bool is_for_people = !strstr(line, "--csv");
    expect(!strchr(err->text, '\033') && !(is_for_people && strchr(out->text, '\033')),
           "'%s' prints an escape code", line);
    if (status == EXIT_SUCCESS && strstr(line, "--json"))
        check_json(line, out);
}

void command_run(const fuzz_command *command)
{
    char *words = strdup(command->line), *rest = words, *arguments[MAX_ARGUMENTS] = {0};
    int count = 0;
    while (rest)
        arguments[count++] = strsep(&rest, " ");

    capture out, err;
    begin_capture(&out, &stdout);
    begin_capture(&err, &stderr);
    optind = 0;
    int status = command->run(count, arguments);
    end_capture(&out);
    end_capture(&err);
    if (getenv("FUZZ_SHOW"))
        dprintf(STDERR_FILENO, "$ %s\n%s%s", command->line, out.text, err.text);
    check(command->line, status, &out, &err);
    free(out.text);
    free(err.text);
    free(words);
}
