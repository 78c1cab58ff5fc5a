/* For each format, the function that writes it, and one that recognises such a file by its start.
 */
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
