/* Runs one library, another at the same address, and the first again. RUNPATH finds them. */
#include <dlfcn.h>

#include "hazard.h"

static void *load_run_and_unload(const char *file, const char *name)
{
    void *library = dlopen(file, RTLD_NOW);
    CHECK(library);
    void (*function)(void) = (void (*)(void))dlsym(library, name);
    function();
    CHECK(dlclose(library) == 0);
    return (void *)function;
}

int main(void)
{
    /* A profiler's own mappings may take the gap once in a while. */
    void *first = load_run_and_unload("libfirst.so", "first_work");
    void *second = load_run_and_unload("$ORIGIN/libsecond.so", "second_work");
    void *third = load_run_and_unload("libfirst.so", "first_work");
    CHECK(first == second || second == third);
}
