/* A recording or a trace, flattened into one input: pieces, each a separator, a kind and a body.
 * Sizes, checksums and compression are left out, and put back when the files are written, so a
 * change to any byte reaches what decodes it. */
#pragma once

#include "fuzz/harness/target.h"

/* Kinds below ' ' are those of records. Each target adds letters of its own to these. */
enum {
    PIECE_PROCESS = 'p',   /* Begins a process's file. */
    PIECE_DAMAGE = 'x',    /* Words for that file, to be written after its checksums. */
    PIECE_CUT = 'y',       /* A number: the size to which it is cut. */
    PIECE_NAMES = 'n',     /* The names file, after its header. */
    PIECE_RAW_NAMES = 'N', /* All of that file. */
    PIECE_RUN = 'r',       /* The run file. */
};

#define PIECES_SEPARATOR "\xfe\xfd\xfc"

enum {
    PIECES_HEAD_BYTES = sizeof PIECES_SEPARATOR, /* With the kind. */
    PIECES_WORD_BYTES = sizeof(uint16_t) + sizeof(uint64_t),
    PIECES_MAX_PROCESSES = 4,
};

typedef struct {
    uint8_t kind;
    decoder body;
} piece;

bool pieces_next(decoder *input, piece *next);
void pieces_write(FILE *seed, uint8_t kind, decoder body);

/* Structures that are mostly zeros are kept as words: a 16-bit index and 8 bytes for each. */
void pieces_write_words(FILE *seed, uint8_t kind, const void *structure, size_t size);
void pieces_read_words(decoder words, void *structure, size_t size);

/* Flattens the current directory: each file that `pattern` matches, and then the names. */
void pieces_flatten_directory(FILE *seed, const char *pattern,
                              void (*flatten_process)(FILE *seed, const char *name));

/* Writes the names file, and the run file, which is `run_line` unless a piece says otherwise. */
void pieces_lay_out_directory(decoder input, const char *run_line);

/* Applies the damage and the cuts among a process's pieces. */
void pieces_harm_file(decoder process, const char *path);

/* Takes the next process's header, and the pieces that follow up to the next. */
bool pieces_next_process(decoder *input, decoder *header, decoder *rest);
