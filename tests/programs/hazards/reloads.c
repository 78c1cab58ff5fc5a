/* Runs one library, another at the same address, and the first again. RUNPATH finds them. */
#include <dlfcn.h>

#include "hazard.h"

static void *load_run_and_unload(const char *file, const char *name, int measured_as)
{
    void *library = dlopen(file, RTLD_NOW);
    CHECK(library);
    void (*function)(double) = (void (*)(double))dlsym(library, name);
    MEASURED(measured_as)
        function(work_seconds / 2);
    CHECK(dlclose(library) == 0);
    return (void *)function;
}

int main(void)
{
    /* A profiler's own mappings may take the gap once in a while. */
    void *first = load_run_and_unload("libfirst.so", "first_work", FIRST_FUNCTION);
    void *second = load_run_and_unload("$ORIGIN/libsecond.so", "second_work", SECOND_FUNCTION);
    void *third = load_run_and_unload("libfirst.so", "first_work", FIRST_FUNCTION);
    CHECK(first == second || second == third);
}
