/* _dl_find_object(), which says with no lock which module holds an address. glibc has it from 2.35.
 * For older ones, this reads the loader's list of modules as a debugger does. That list lacks what
 * dlmopen() has put in other namespaces. Async-signal-safe. */
#pragma once

#include <dlfcn.h>
#include <link.h>

#if !__GLIBC_PREREQ(2, 35)
struct dl_find_object {
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
};

/* Returns 0, or -1 if no module holds the address. */
int find_object_in_list(void *address, struct dl_find_object *found);
#define _dl_find_object find_object_in_list
#endif
