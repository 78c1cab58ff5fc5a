/* A compiler moves each OpenMP region into a function of its own, which the runtime calls. This
 * names it after the function that holds it: "solve (OpenMP region 1)". */
#pragma once

#include "symbols/elf_file.h"

/* If the symbol is a region's, cuts it down to that of the holder, which may leave it empty, and
 * gives "(OpenMP region N)" or "(OpenMP task N)". Otherwise NULL. */
const char *openmp_cut_region(arena *memory, char *symbol);

/* Where that part starts in a demangled name, or NULL. */
const char *openmp_region_in(const char *name);

/* Before version 17, clang's symbols do not name the holder. But the holder hands the region's
 * address to the runtime. Gives the nearest instruction outside the region that does so, or 0. */
uint64_t openmp_find_reference(const elf_file *file, uint64_t start, uint64_t size);
