/* Turns the names that linkers see into those that programmers wrote. */
#pragma once

#include <stddef.h>

#include "base/arena.h"

/* The length of a symbol's name without its version (@@GLIBC_2.2.5) and without the marks of a
 * clone or a part (.isra.0, .constprop.0, .part.0, .cold). */
size_t demangle_stem_length(const char *symbol);

/* That stem, demangled from C++, Rust or GNU Fortran. The marks that keep static functions apart
 * across a link (.lto_priv.0, .llvm.123) are dropped too. */
const char *demangle(arena *memory, const char *symbol);
