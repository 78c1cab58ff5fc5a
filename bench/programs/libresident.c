/* Writes the process's own peak resident bytes to the file 'resident' as it exits. The peak that
 * wait() gives may be a child's. */
#include <string.h>

#include "workload.h"

__attribute__((destructor)) static void finish(void)
{
    FILE *status = fopen("/proc/self/status", "r"), *out = fopen("resident", "w");
    CHECK(status && out);
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            fprintf(out, "bytes %ld\n", strtol(line + 6, NULL, 10) * 1024);
    fclose(status);
    fclose(out);
}
