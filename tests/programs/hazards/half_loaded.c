/* Spends its time inside dlopen and dlclose, with the loader's lock held. */
#include <dlfcn.h>

#include "hazard.h"

int main(void)
{
    void *library = dlopen("libslow_to_load.so", RTLD_NOW);
    CHECK(library);
    printf("%d\n", ((int (*)(void))dlsym(library, "slow_answer"))());
    CHECK(dlclose(library) == 0);
}
