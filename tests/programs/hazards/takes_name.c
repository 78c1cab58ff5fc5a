/* Gives its argument as a name to its thread, a phase and a counter. */
#include <sect.h>
#include <sys/prctl.h>

#include "hazard.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2 && prctl(PR_SET_NAME, argv[1]) == 0);
    SECT_PHASE(argv[1]);
    sect_counter(argv[1], 1);
    work(1);
}
