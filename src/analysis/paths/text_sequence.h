/* Reads text as a sequence, in which every step weighs 1. It is UTF-16 or UTF-32 if a byte order
 * mark says so, and otherwise any encoding that extends ASCII. */
#pragma once

#include <stdio.h>

#include "analysis/paths/sequence.h"
#include "base/failure.h"
#include "base/stage_progress.h"

/* A larger file could have more steps than SEQUENCE_LIMIT, so it needs a window. */
#define TEXT_BYTE_LIMIT (2ULL * SEQUENCE_LIMIT)

/* Of one step and the blanks before it, so that an endless line is refused. */
enum { TEXT_STEP_LIMIT_MIB = 16 };

/* Between tokens. Control-Z ends some files from DOS. */
#define TEXT_BLANKS " \t\r\n\f\v\x1a"

typedef struct {
    const char *name;  /* Of the file, for failures. */
    bool by_lines;     /* A step is a line that is not blank, without the blanks around it. */
    uint64_t from, to; /* The steps to keep. */
    stage_progress progress;
} text_request;

bool text_sequence_read(sequence *run, FILE *stream, const text_request *request, failure *why);
