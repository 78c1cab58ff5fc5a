/* Runs a function of a library whose file then goes: hides_library HOW LIBRARY FUNCTION. With
 * "early" it is deleted before the work, and with "late" after it has been unloaded. With "memfd"
 * it is loaded from a copy in memory, whose descriptor stays open, and with "closed" that is
 * closed. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "hazard.h"

static int copy_to_memory(const char *path)
{
    int file = open(path, O_RDONLY), copy = memfd_create("plugin", 0);
    CHECK(file >= 0 && copy >= 0 && sendfile(copy, file, NULL, 1 << 30) > 0 && !close(file));
    return copy;
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    bool is_late = !strcmp(argv[1], "late"), is_closed = !strcmp(argv[1], "closed");
    int copy = is_closed || !strcmp(argv[1], "memfd") ? copy_to_memory(argv[2]) : -1;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *library = dlopen(copy < 0 ? argv[2] : path, RTLD_NOW);
    CHECK(library && (is_late || !unlink(argv[2])) && (!is_closed || !close(copy)));
    void (*function)(double) = (void (*)(double))dlsym(library, argv[3]);
    MEASURED(FIRST_FUNCTION)
        function(work_seconds);
    CHECK(!dlclose(library) && (!is_late || !unlink(argv[2])));
}
