/* The file behind code that a traced process has just mapped. It may be deleted, a memfd or in
 * another mount namespace, so it is opened through /proc and held. A copy goes into the trace if,
 * in the end, its path leads elsewhere. */
#pragma once

#include "symbols/symbols.h"

/* A descriptor, or -1. `path` is as the kernel gives it, and loses the mark " (deleted)". */
int mapped_file_open(int32_t pid, char *path);

/* The path by which this process reads a descriptor's file. */
const char *mapped_file_path(int file, arena *memory);

/* Whether a reader will find the file at `path`. */
bool mapped_file_is_at(int file, const char *path);

void mapped_file_keep_if_lost(int file, const symbols_binary *recorded, const char *directory);
