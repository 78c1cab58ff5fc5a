/* Turns the names that linkers see into those that programmers wrote. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

/* The length of a symbol's name without its version (@@GLIBC_2.2.5) and without the marks of a
 * clone or a part (.isra.0, .constprop.0, .part.0, .cold). */
size_t demangle_stem_length(const char *symbol);

/* That stem, demangled from C++, Rust, D or Fortran. The marks that keep static functions apart
 * across a link (.lto_priv.0, .llvm.123) are dropped too. Code that OpenMP moved out of a function
 * is "FUNCTION (OpenMP region N)", or without FUNCTION where the symbol does not say. */
const char *demangle(arena *memory, const char *symbol);

/* A Rust name spells the function's whole path, so no file is needed to tell it from another. */
bool demangle_is_rust(const char *symbol);
