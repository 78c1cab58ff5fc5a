/* Programs that lean on the loader, the allocator or the unwinder, or bring their own. */
#include <stdio.h>

#include "system/hazards/harness.h"

HAZARD(hazard_runtime, a_plain_program_is_profiled, "host plain", .check = stacks_are_whole)
HAZARD(hazard_runtime, a_program_sees_its_usual_state, "host first_impressions")
HAZARD(hazard_runtime, the_environment_gains_only_the_run,
       "host env | cut -d= -f1 | "
       " grep -Evx 'SECT_(RUN|EVENT|TRAPS|SCHEDULE_HEAD_START)'",
       .no_work = true)

HAZARD(hazard_runtime, threads_may_loop_on_dlopen, "host busy_runtime dlopen")
HAZARD(hazard_runtime, threads_may_loop_on_dl_iterate_phdr, "host busy_runtime dl_iterate_phdr")
HAZARD(hazard_runtime, threads_may_loop_on_malloc, "host busy_runtime malloc")
HAZARD(hazard_runtime, threads_may_loop_on_backtrace, "host busy_runtime backtrace")
HAZARD(hazard_runtime, std_threads_throw_with_their_own_runtime, "host throws",
       .function = "work(int)", .check = stacks_are_whole)
HAZARD(hazard_runtime, a_half_loaded_library_is_sampled, "host half_loaded",
       .function = "construct")

HAZARD(hazard_runtime, the_programs_malloc_is_never_reentered, "host own_malloc")
HAZARD(hazard_runtime, the_programs_locks_are_never_called, "host own_locks",
       .check = stacks_are_whole)
HAZARD(hazard_runtime, a_program_may_define_getenv_and_setenv, "host own_environment")
HAZARD(hazard_runtime, bash_hands_the_run_to_its_children, "host bash -c 'plain; echo $?'")

static void try_with_allocator(const char *library)
{
    if (*run("LD_PRELOAD=%s env true", library).err)
        cr_skip_test("%s is not installed", library);
    char command[256];
    snprintf(command, sizeof command, "AFTER=%s host busy_runtime malloc", library);
    hazard_try(&(hazard){.command = command});
}

Test(hazard_runtime, jemalloc_runs)
{
    try_with_allocator("libjemalloc.so.2");
}

Test(hazard_runtime, tcmalloc_runs)
{
    try_with_allocator("libtcmalloc_minimal.so.4");
}

static void try_built_with(const char *compiler, const char *flags, const char *program)
{
    require_program(compiler);
    outcome built = run("%s %s -O1 -g -pthread -D_GNU_SOURCE -I$SOURCE/tests/programs -o built"
                        " $SOURCE/tests/programs/hazards/%s.c && setarch -R ./built",
                        compiler, flags, program);
    if (built.status)
        cr_skip_test("%s %s does not work here: %s", compiler, flags, built.err);
    /* Older sanitizers cannot live with the address randomisation of newer kernels. */
    hazard_try(&(hazard){.command = "LAUNCHER='setarch -R' host ../built"});
}

#define BUILT_WITH(name, ...)                                                                      \
    Test(hazard_runtime, name)                                                                     \
    {                                                                                              \
        try_built_with(__VA_ARGS__);                                                               \
    }

BUILT_WITH(gcc_address_sanitizer_runs, "gcc", "-fsanitize=address", "thread_and_child")
BUILT_WITH(gcc_thread_sanitizer_runs, "gcc", "-fsanitize=thread", "thread_and_child")
BUILT_WITH(clang_address_sanitizer_runs, "clang", "-fsanitize=address", "thread_and_child")
BUILT_WITH(clang_thread_sanitizer_runs, "clang", "-fsanitize=thread", "thread_and_child")
BUILT_WITH(a_program_built_for_gprof_runs, "gcc", "-pg", "thread_and_child")
BUILT_WITH(openmp_threads_are_sampled, "gcc", "-fopenmp", "openmp")
