#include "perf/libpfm.h"

#include <dlfcn.h>

#include "config.h"

const libpfm *libpfm_load(failure *why)
{
    static libpfm functions;
    void *library = dlopen(LIBPFM_SONAME, RTLD_NOW | RTLD_LOCAL);
    typeof(pfm_initialize) *initialize = library ? dlsym(library, "pfm_initialize") : NULL;
    if (!initialize) {
        dlerror(); /* A profiled program must not find our error there. */
        fail(why, "%s cannot be loaded: install libpfm4", LIBPFM_SONAME);
        return NULL;
    }
    functions = (libpfm){
        .explain = dlsym(library, "pfm_strerror"),
        .encode = dlsym(library, "pfm_get_os_event_encoding"),
        .describe_pmu = dlsym(library, "pfm_get_pmu_info"),
        .find_event = dlsym(library, "pfm_find_event"),
        .next_event = dlsym(library, "pfm_get_event_next"),
        .describe_event = dlsym(library, "pfm_get_event_info"),
        .describe_attribute = dlsym(library, "pfm_get_event_attr_info"),
    };
    int status = initialize();
    if (status != PFM_SUCCESS) {
        fail(why, "libpfm4 does not know this machine (%s): upgrade it", functions.explain(status));
        return NULL;
    }
    return &functions;
}
