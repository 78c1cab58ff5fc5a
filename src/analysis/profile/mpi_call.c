#include "analysis/profile/mpi_call.h"

#include <ctype.h>
#include <string.h>

#include "analysis/profile/trimmed_stacks.h"
#include "base/macros.h"

/* What the bindings for Fortran put after a name, and then perhaps underscores. */
static const char *const endings[] = {"_f08ts", "_f08", "_fts", "_f"};

/* Those of Open MPI, and of MPICH and its kin. */
static bool is_in_library(const symbols_function *function)
{
    static const char *const starts[] = {"libmpi.", "libmpi_", "libmpich", "libmpifort"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(function->module, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* Programs have functions of their own such as mpi_setup, and libraries of big numbers have
 * mpi_mul. Only the standard's own spellings count outside an MPI library. */
static bool is_reserved(const symbols_function *function, const char *rest)
{
    return is_in_library(function) || tolower((unsigned char)*function->name) == 'p' ||
           (*function->name == 'M' && isupper((unsigned char)rest[0]) &&
            islower((unsigned char)rest[1]));
}

/* Gives its length without them. */
static size_t drop_endings(const char *name, size_t length)
{
    while (length && name[length - 1] == '_')
        length--;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length > size && strncasecmp(name + length - size, endings[i], size) == 0)
            return length - size;
    }
    return length;
}

static bool read_name(const symbols_function *function, char name[MPI_CALL_NAME_SIZE])
{
    const char *rest = function->name;
    size_t whole = strcspn(rest, "@."); /* As in "MPI_Send@plt" and "PMPI_Send.cold". */
    /* Open MPI gives each Fortran call one more name, such as ompi_send_f. */
    bool is_alias = whole > 2 && !strncmp(rest, "ompi_", 5) && !strncmp(rest + whole - 2, "_f", 2);
    /* Its MPI_Finalize leaves only this on the stack. */
    rest += strcmp(rest, "ompi_mpi_finalize") ? 0 : strlen("ompi_");
    rest += is_alias || tolower((unsigned char)*rest) == 'p';
    size_t prefix = !strncasecmp(rest, "mpi_", 4) ? 4 : !strncasecmp(rest, "mpix_", 5) ? 5 : 0;
    if (!prefix || !is_reserved(function, rest + prefix))
        return false;

    size_t length = drop_endings(rest, strcspn(rest, "@."));
    if (length <= prefix || length >= MPI_CALL_NAME_SIZE)
        return false;
    for (size_t i = 0; i < length; i++)
        name[i] = (char)(i <= prefix ? toupper : tolower)((unsigned char)rest[i]);
    name[length] = '\0';
    return true;
}

bool mpi_call_name(const symbols_function *function, char name[MPI_CALL_NAME_SIZE])
{
    *name = '\0';
    return read_name(function, name) || is_in_library(function);
}

bool *mpi_call_find_stacks(code_names *names)
{
    names = trimmed_stacks_whole(names);
    const recording *run = names->run;
    bool *is_call = memory_allocate(run->locations.count, sizeof *is_call), any = false;
    for (uint32_t i = 0; i < run->locations.count; i++) {
        char name[MPI_CALL_NAME_SIZE];
        any |= is_call[i] =
            mpi_call_name(code_names_outermost(code_names_location(names, i)), name);
    }
    bool *inside = any ? memory_allocate(run->frames.count, sizeof *inside) : NULL;
    for (size_t i = NODE_FIRST; any && i < run->frames.count; i++)
        inside[i] = inside[run->frames.items[i].caller] || is_call[run->frames.items[i].location];
    free(is_call);
    return inside;
}
