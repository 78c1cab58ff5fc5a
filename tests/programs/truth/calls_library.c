/* calls_library LIBRARY FUNCTION */
#include <dlfcn.h>

#include "workload.h"

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    void *library = dlopen(argv[1], RTLD_NOW);
    CHECK(library);
    void (*function)(void) = (void (*)(void))dlsym(library, argv[2]);
    CHECK(function);
    function();
}
