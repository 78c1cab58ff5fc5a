/* Tells apart the processes that ran one program, such as the compilers of a build. */
#pragma once

#include "analysis/recording/recording.h"

/* Start from one with only `run` set. */
typedef struct {
    const recording *run;
    string_pool words;
    map numbers;
    ARRAY(uint32_t) counts; /* Of the processes of a program that have a word. */
} process_labels;

/* "cc1 parser.c": the program, and those of its arguments that the fewest of its namesakes have. */
const char *process_label(process_labels *labels, const recording_process *process, arena *memory);
void process_labels_free(process_labels *labels);
