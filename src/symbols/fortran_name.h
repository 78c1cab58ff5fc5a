/* How Fortran compilers spell a module's procedures and variables. */
#pragma once

#include "base/arena.h"

/* "module::procedure" for a symbol of gfortran, flang, Intel's or Cray's compiler; or NULL. */
const char *fortran_name_demangle(arena *memory, const char *symbol);
