/* Becomes a daemon. It keeps descriptor 3 open until it ends, so that a test can wait for it.
 * Given a path, it first waits for that file to appear. */
#include "hazard.h"

int main(int argc, char **argv)
{
    work(2);
    CHECK(daemon(true, false) == 0);
    while (argc == 2 && access(argv[1], F_OK))
        usleep(1000);
    work(2);
    dprintf(3, "done\n");
}
