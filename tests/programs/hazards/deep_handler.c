/* Asks for SA_ONSTACK and has no signal stack, so its handler may use much of the ordinary one. */
#include "hazard.h"

static void use_much_stack(int number)
{
    volatile char large[1 << 20];
    for (size_t at = sizeof large; at > 0; at -= 512)
        large[at - 1] = (char)number;
    work(1);
    CHECK(large[511] == number);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    bool is_urgent = !strcmp(argv[1], "SIGURG");
    int number = is_urgent ? SIGURG : SIGUSR1;
    handle_signal(number, use_much_stack, is_urgent ? SA_NODEFER : SA_ONSTACK);
    CHECK(raise(number) == 0);
}
