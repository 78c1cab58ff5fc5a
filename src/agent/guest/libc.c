#include "agent/guest/libc.h"

#include <dlfcn.h>

libc_functions libc;

void libc_resolve(void)
{
#define RESOLVE(name) libc.name = dlsym(RTLD_NEXT, #name);
    LIBC_WRAPPED(RESOLVE)
#ifdef __x86_64__
    /* Before glibc 2.36, dlsym() gives the oldest version, and those run a shell if exec fails. */
    if (libc.posix_spawn == dlvsym(RTLD_NEXT, "posix_spawn", "GLIBC_2.2.5")) {
        libc.posix_spawn = dlvsym(RTLD_NEXT, "posix_spawn", "GLIBC_2.15");
        libc.posix_spawnp = dlvsym(RTLD_NEXT, "posix_spawnp", "GLIBC_2.15");
    }
#endif
    libc.own_sigaction = dlsym(RTLD_NEXT, "__sigaction");
    /* Asking by version passes over libraries that define the name without one. */
    libc.clock_gettime = dlvsym(RTLD_NEXT, "clock_gettime", "GLIBC_2.17");
    libc.resolved = 1;
}

/* AddressSanitizer refuses to start when a library is loaded before it, unless told otherwise. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
