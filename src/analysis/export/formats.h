/* Each format's writer, and its test of whether a file starts as the writer's do. */
#pragma once

#include "analysis/export/export.h"

void folded_write(const export_source *source, FILE *out);
bool folded_recognises(const char *start, size_t size);

void pprof_write(const export_source *source, FILE *out);
bool pprof_recognises(const char *start, size_t size);

void perfetto_write(const export_source *source, FILE *out);
bool perfetto_recognises(const char *start, size_t size);

void callgrind_write(const export_source *source, FILE *out);
bool callgrind_recognises(const char *start, size_t size);
