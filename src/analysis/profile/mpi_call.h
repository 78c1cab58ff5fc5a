/* Recognises calls of MPI by their names, in any of its language bindings. */
#pragma once

#include "analysis/profile/code_names.h"

enum { MPI_CALL_NAME_SIZE = 64 };

/* Whether the function is part of one, with its name as C spells it: "MPI_Allreduce" for
 * PMPI_Allreduce, mpi_allreduce_ and mpi_allreduce_f08_ too. The name is empty for an MPI library's
 * inner functions, which are all that a tail call leaves on the stack. */
bool mpi_call_name(const symbols_function *function, char name[MPI_CALL_NAME_SIZE]);

/* A flag for each of the recording's stacks that holds a call; or NULL if none does. The caller
 * frees it. */
bool *mpi_call_find_stacks(code_names *names);
