/* Keeps many threads inside a part of the C library that takes locks. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include "hazard.h"

static void load_and_unload(void)
{
    void *library = dlopen("libfirst.so", RTLD_NOW);
    CHECK(library && dlsym(library, "first_work"));
    CHECK(dlclose(library) == 0);
}

static int count_module(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)module, (void)size;
    ++*(int *)count;
    return 0;
}

static void list_modules(void)
{
    int count = 0;
    dl_iterate_phdr(count_module, &count);
    CHECK(count >= 3);
}

static void allocate(void)
{
    void *volatile blocks[18];
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = malloc((size_t)8 << i);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        free(blocks[i]);
}

static void trace_back(void)
{
    void *frames[32];
    CHECK(backtrace(frames, COUNT_OF(frames)) >= 3);
}

static const variant variants[] = {{"dlopen", load_and_unload},
                                   {"dl_iterate_phdr", list_modules},
                                   {"malloc", allocate},
                                   {"backtrace", trace_back}};

static void *keep_busy(void *chosen)
{
    REPEAT_FOR(0.04)
        for (int i = 0; i < 20; i++)
            ((const variant *)chosen)->run();
    work(THREADS);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    run_in_threads(keep_busy, (void *)ROW_NAMED(variants, argv[1]));
}
