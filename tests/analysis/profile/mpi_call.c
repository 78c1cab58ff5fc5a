#include "analysis/profile/mpi_call.h"

#include <criterion/criterion.h>

Test(mpi_call, every_binding_gets_the_name_of_c_and_lookalikes_none)
{
    static const char *const cases[][3] = {
        {"MPI_Send", "app", "MPI_Send"},
        {"PMPI_Comm_rank", "libmpi.so.40", "MPI_Comm_rank"},
        {"MPI_Wtime@plt", "app", "MPI_Wtime"},
        {"PMPI_Wait.cold", "app", "MPI_Wait"},
        {"MPIX_Comm_agree", "app", "MPIX_Comm_agree"},
        {"pmpi_allreduce__", "app", "MPI_Allreduce"},
        {"mpi_allreduce_", "libmpi_mpifh.so.40", "MPI_Allreduce"},
        {"MPI_ALLREDUCE", "libmpichfort.so.12", "MPI_Allreduce"},
        {"mpi_recv_f08ts_", "libmpichfort.so.12", "MPI_Recv"},
        {"ompi_barrier_f", "libmpi_mpifh.so.40", "MPI_Barrier"},
        {"ompi_mpi_finalize", "libmpi.so.40", "MPI_Finalize"},
        {"ompi_request_default_wait", "libmpi.so.40", ""},
        {"MPIR_Allreduce", "libmpich.so.12", ""},
        {"mpi_setup_", "mpi_solver", "none"},
        {"mpi_mul", "libgcrypt.so.20", "none"},
        {"mpn_mul", "libmpir.so.23", "none"},
        {"MPI_", "libmpi.so.40", ""},
        {"", "libmpi.so.40", ""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char name[MPI_CALL_NAME_SIZE];
        symbols_function function = {.name = cases[i][0], .module = cases[i][1]};
        cr_expect_str_eq(mpi_call_name(&function, name) ? name : "none", cases[i][2], "%s",
                         cases[i][0]);
    }
}
