/* Makes itself not dumpable, says "ready" on stderr, and ends at the end of its input. */
#include <sys/prctl.h>

#include "workload.h"

int main(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    fputs("ready\n", stderr);
    while (getchar() != EOF)
        continue;
    return 0;
}
