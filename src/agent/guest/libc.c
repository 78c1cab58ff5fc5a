#include "agent/guest/libc.h"

#include <dlfcn.h>

libc_functions libc;

void libc_resolve(void)
{
#define RESOLVE(name) libc.name = dlsym(RTLD_NEXT, #name);
    LIBC_WRAPPED(RESOLVE)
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
