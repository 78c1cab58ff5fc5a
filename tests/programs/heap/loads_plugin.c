/* A C program that loads C++ later, as an interpreter does. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 1 && !dlerror() ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!plugin)
        return 1;
    printf("%d\n", ((int (*)(void))dlsym(plugin, "count_own_allocations"))());
    return 0;
}
