/* Throws in many std::threads, and prints whose exception runtime it has. */
#include <dlfcn.h>
#include <stdexcept>
#include <thread>
#include <vector>

#include "hazard.h"

DISTINCT static void throw_from(int depth)
{
    std::vector<int> needs_cleanup(8);
    if (depth == 0)
        throw std::runtime_error("thrown");
    throw_from(depth - 1);
}

static void keep_throwing()
{
    REPEAT_FOR(0.04) {
        try {
            throw_from(8);
        } catch (const std::runtime_error &error) {
            CHECK(!strcmp(error.what(), "thrown"));
        }
    }
    work(THREADS);
}

int main()
{
    std::thread threads[THREADS];
    for (auto &thread : threads)
        thread = std::thread(keep_throwing);
    for (auto &thread : threads)
        thread.join();

    for (const char *name : {"_Unwind_RaiseException", "_Unwind_Resume", "backtrace"}) {
        Dl_info owner;
        CHECK(dladdr(dlsym(RTLD_DEFAULT, name), &owner));
        printf("%s is from %s\n", name, owner.dli_fname);
    }
}
