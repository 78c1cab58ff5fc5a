/* Late in its run, writes its pid to the FIFO 'pid' and spins until a debugger lets it go on. It
 * works up to a landmark for the debugger to stop at, and again after it. */
#include <sys/prctl.h>

#include "hazard.h"

volatile bool may_go_on;

DISTINCT static void landmark(void)
{
    __asm__ volatile("");
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* Under Yama, only an ancestor could attach. */
    warm_up();
    FILE *file = fopen("pid", "w");
    CHECK(file && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0);
    while (!may_go_on) {
        BURN(0.001);
        usleep(5000);
    }
    work(2);
    landmark();
    work(2);
    puts("done");
}
