/* Moves the file that its argument names over its own, or else deletes its own, and then works. */
#include "hazard.h"

int main(int argc, char **argv)
{
    CHECK((argc == 2 ? rename(argv[1], argv[0]) : unlink(argv[0])) == 0);
    work(1);
}
