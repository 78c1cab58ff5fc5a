/* Shorter spellings of the demangled names of C++ and Rust. Each gives back a name that it cannot
 * shorten as it is. */
#pragma once

#include "base/arena.h"

/* As the source spells it: "std::string", and no "__cxx11::" or "[abi:cxx11]". */
const char *short_name_plain(arena *memory, const char *name);

/* "map<int, pair<int, int> >::find" becomes "map<…>::find", given the `brackets` "<>". */
const char *short_name_fold(arena *memory, const char *name, const char brackets[2]);

/* Drops the return type that a function template's name starts with. The name may follow a label
 * that ends in two spaces, or in a character beyond ASCII and one space. */
const char *short_name_without_return(arena *memory, const char *name);

/* All of those: "std::map<…>::find(…) const". */
const char *short_name_folded(arena *memory, const char *name);

/* The qualified name alone: "std::map::find". */
const char *short_name_bare(arena *memory, const char *name);
