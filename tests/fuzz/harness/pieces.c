#include "fuzz/harness/pieces.h"

#include <glob.h>
#include <stdlib.h>

#define NAMES_START "SECTNAME\1\0\0\0"

enum {
    SEPARATOR_BYTES = sizeof PIECES_SEPARATOR - 1,
    NAMES_START_BYTES = sizeof NAMES_START - 1,
    WORD = sizeof(uint64_t),
};

static const uint8_t *find_separator(decoder in)
{
    return memmem(in.at, bytes_left(in), PIECES_SEPARATOR, SEPARATOR_BYTES) ?: in.end;
}

bool pieces_next(decoder *input, piece *next)
{
    input->at = find_separator(*input);
    bytes_take(input, SEPARATOR_BYTES);
    next->kind = (uint8_t)bytes_integer(input, 1);
    next->body = bytes_take(input, (size_t)(find_separator(*input) - input->at));
    return !input->failed;
}

bool pieces_next_process(decoder *input, decoder *header, decoder *rest)
{
    piece next;
    do {
        if (!pieces_next(input, &next))
            return false;
    } while (next.kind != PIECE_PROCESS);
    *header = next.body;
    *rest = *input;
    for (decoder ahead = *input; pieces_next(&ahead, &next) && next.kind != PIECE_PROCESS;)
        *input = ahead;
    rest->end = input->at;
    return true;
}

void pieces_write(FILE *seed, uint8_t kind, decoder body)
{
    fprintf(seed, PIECES_SEPARATOR "%c", kind);
    if (!bytes_left(body))
        return;
    expect(find_separator(body) == body.end, "a fixture holds the separator: choose another");
    fwrite(body.at, 1, bytes_left(body), seed);
}

void pieces_write_words(FILE *seed, uint8_t kind, const void *structure, size_t size)
{
    pieces_write(seed, kind, (decoder){0});
    for (size_t at = 0; at + WORD <= size; at += WORD) {
        const uint8_t *word = (const uint8_t *)structure + at;
        if (memcmp(word, &(uint64_t){0}, WORD) != 0) {
            fwrite(&(uint16_t){at / WORD}, sizeof(uint16_t), 1, seed);
            fwrite(word, WORD, 1, seed);
        }
    }
}

void pieces_read_words(decoder words, void *structure, size_t size)
{
    while (bytes_left(words)) {
        size_t at = bytes_integer(&words, sizeof(uint16_t)) * WORD;
        uint64_t word = bytes_integer(&words, WORD);
        if (at + WORD <= size)
            memcpy((uint8_t *)structure + at, &word, WORD);
    }
}

void pieces_flatten_directory(FILE *seed, const char *pattern,
                              void (*flatten_process)(FILE *seed, const char *name))
{
    glob_t files;
    expect(glob(pattern, 0, NULL, &files) == 0, "a fixture has no %s", pattern);
    for (size_t i = 0; i < files.gl_pathc; i++)
        flatten_process(seed, files.gl_pathv[i]);
    globfree(&files);
    decoder names = target_read(RECORDING_NAMES_FILE);
    pieces_write(seed, PIECE_NAMES, bytes_from(names, NAMES_START_BYTES + sizeof(uint32_t)));
    free((void *)names.at);
}

static void lay_out_names(decoder body)
{
    FILE *file = fopen(RECORDING_NAMES_FILE, "we");
    uint32_t checksum = checksum_add(CHECKSUM_START, body.at, bytes_left(body));
    fwrite(NAMES_START, 1, NAMES_START_BYTES, file);
    fwrite(&checksum, sizeof checksum, 1, file);
    fwrite(body.at, 1, bytes_left(body), file);
    fclose(file);
}

void pieces_lay_out_directory(decoder input, const char *run_line)
{
    decoder run = {(const uint8_t *)run_line, (const uint8_t *)strchr(run_line, '\0'), false};
    for (piece next; pieces_next(&input, &next);) {
        if (next.kind == PIECE_NAMES)
            lay_out_names(next.body);
        else if (next.kind == PIECE_RAW_NAMES)
            target_write(RECORDING_NAMES_FILE, next.body);
        else if (next.kind == PIECE_RUN)
            run = next.body;
    }
    target_write(RECORDING_RUN_FILE, run);
}

void pieces_harm_file(decoder process, const char *path)
{
    for (piece next; pieces_next(&process, &next);) {
        if (next.kind != PIECE_DAMAGE && next.kind != PIECE_CUT)
            continue;
        decoder file = target_read(path);
        uint64_t size = next.kind == PIECE_CUT ? decode_number(&next.body) : UINT64_MAX;
        if (next.kind == PIECE_DAMAGE)
            pieces_read_words(next.body, (void *)file.at, bytes_left(file));
        target_write(path, bytes_slice(file, 0, MIN(size, bytes_left(file))));
        free((void *)file.at);
    }
}
