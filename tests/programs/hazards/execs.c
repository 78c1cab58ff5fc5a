/* Replaces itself with the command in its arguments, after its work. */
#include "hazard.h"

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    work(1);
    execvp(argv[1], argv + 1);
    return 127;
}
