#include "analysis/paths/text_sequence.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

#include "base/string_pool.h"
#include "base/text.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { CHUNK_BYTES = 1 << 16 };

typedef struct {
    sequence *run;
    const text_request *request;
    failure *why;
    bool is_blank[256], ends_step[256];
    string_pool labels;
    ARRAY(char) step; /* The bytes of the current step so far. */
    uint64_t steps_seen;
    size_t bytes_without_step; /* In whole chunks. */
} splitter;

static bool end_step(splitter *split)
{
    while (split->step.count && split->is_blank[(uint8_t)split->step.items[split->step.count - 1]])
        split->step.count--;
    if (!split->step.count)
        return true;
    array_push(&split->step, '\0');
    split->step.count = split->bytes_without_step = 0;
    uint64_t position = split->steps_seen++;
    if (position < split->request->from || position >= split->request->to)
        return true;
    return sequence_append(split->run, string_pool_number(&split->labels, split->step.items) + 1,
                           1) ||
           fail(split->why,
                "%s has more than %u million steps: choose a part with --window FROM:TO",
                split->request->name, SEQUENCE_LIMIT / 1000000);
}

/* Takes back the start of a character in UTF-8, if `byte` completes it. */
static bool drop_character(splitter *split, uint8_t byte, const char *character)
{
    size_t before = strlen(character) - 1;
    bool is_it = byte == (uint8_t)character[before] && split->step.count >= before &&
                 memcmp(split->step.items + split->step.count - before, character, before) == 0;
    split->step.count -= is_it ? before : 0;
    return is_it;
}

static bool split_bytes(splitter *split, const char *bytes, size_t size)
{
    if (memchr(bytes, '\0', size))
        return fail(split->why,
                    "%s is not text, since it holds a NUL byte: name a trace, a recording or text "
                    "(UTF-16 needs its byte order mark)",
                    split->request->name);
    split->bytes_without_step += size;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)bytes[i];
        /* Concatenated files have a byte order mark where each began. */
        if (byte > 0x7f && drop_character(split, byte, BYTE_ORDER_MARK))
            continue;
        if (byte > 0x7f && drop_character(split, byte, NO_BREAK_SPACE))
            byte = ' ';
        if (split->ends_step[byte] && !end_step(split))
            return false;
        if (split->step.count || !split->is_blank[byte])
            array_push(&split->step, (char)byte);
    }
    return split->bytes_without_step <= TEXT_STEP_LIMIT_MIB << 20 ||
           fail(split->why, "%s goes on for over %d MiB with no end of a %s: split it into steps",
                split->request->name, TEXT_STEP_LIMIT_MIB,
                split->request->by_lines ? "line" : "token");
}

typedef struct {
    const char *mark;
    size_t mark_size;
    const char *name; /* NULL if it needs no conversion. */
} encoding;

static const encoding *encoding_of(const char *start, size_t size)
{
    static const encoding encodings[] = {
        {"\xff\xfe\0\0", 4, "UTF-32LE"},
        {"\0\0\xfe\xff", 4, "UTF-32BE"},
        {"\xff\xfe", 2, "UTF-16LE"},
        {"\xfe\xff", 2, "UTF-16BE"},
        {"", 0, NULL},
    };
    const encoding *found = encodings;
    while (size < found->mark_size || memcmp(start, found->mark, found->mark_size) != 0)
        found++;
    return found;
}

/* Leaves in `bytes` the start of a character that the chunk cut. */
static bool split_converted(splitter *split, const char *from, char **bytes, size_t *size)
{
    char converted[CHUNK_BYTES * 3 / 2], *end = converted;
    size_t room = sizeof converted;
    iconv_t converter = iconv_open("UTF-8", from);
    if ((intptr_t)converter == -1)
        return fail(split->why, "this system cannot read %s: save %s as UTF-8", from,
                    split->request->name);
    bool is_valid = iconv(converter, bytes, size, &end, &room) != (size_t)-1 || errno == EINVAL;
    iconv_close(converter);
    return is_valid ? split_bytes(split, converted, (size_t)(end - converted))
                    : fail(split->why, "%s starts as %s and is not: save it as UTF-8",
                           split->request->name, from);
}

static bool split_stream(splitter *split, FILE *stream, uint64_t file_bytes)
{
    const text_request *request = split->request;
    const encoding *kind = NULL;
    char chunk[CHUNK_BYTES];
    size_t size = 0;
    for (size_t got, all = 0; split->steps_seen < request->to &&
                              (got = fread(chunk + size, 1, sizeof chunk - size, stream));) {
        kind = kind ?: encoding_of(chunk, got);
        size_t mark_size = all ? 0 : kind->mark_size;
        char *rest = chunk + mark_size;
        size += got - mark_size;
        if (!(kind->name ? split_converted(split, kind->name, &rest, &size)
                         : split_bytes(split, rest, size)))
            return false;
        size = kind->name ? size : 0;
        memmove(chunk, rest, size);
        all += got;
        stage_progress_report(request->progress, file_bytes ? (double)all / (double)file_bytes : 0);
        if (feof(stream) || ferror(stream))
            break;
    }
    if (ferror(stream))
        return fail(split->why, "cannot read %s: %s", request->name, strerror(errno));
    if (size && split->steps_seen < request->to)
        return fail(split->why, "%s ends within a character: save it as UTF-8", request->name);
    return end_step(split);
}

bool text_sequence_read(sequence *run, FILE *stream, const text_request *request, failure *why)
{
    struct stat status;
    bool is_file = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode);
    uint64_t file_bytes = is_file ? (uint64_t)status.st_size : 0;
    if (file_bytes > TEXT_BYTE_LIMIT && request->to - request->from > SEQUENCE_LIMIT)
        return fail(why,
                    "%s is larger than the limit of %llu GB: choose a part with --window, such "
                    "as --window 0:100M",
                    request->name, TEXT_BYTE_LIMIT / 1000000000);

    splitter split = {.run = run, .request = request, .why = why};
    for (const char *blank = TEXT_BLANKS; *blank; blank++) {
        split.is_blank[(uint8_t)*blank] = true;
        split.ends_step[(uint8_t)*blank] = !request->by_lines || *blank == '\n' || *blank == '\r';
    }
    sequence_begin_thread(run, (sequence_thread){0});
    bool done = split_stream(&split, stream, file_bytes);
    array_each(label, &split.labels.strings)
        sequence_add_symbol(run, (sequence_symbol){.label = arena_string(&run->memory, *label)});
    string_pool_free(&split.labels);
    array_free(&split.step);
    return done;
}
