/* Relies on open() giving the lowest free number, while it is sampled without stdin and stderr. */
#include "hazard.h"

int main(void)
{
    close(STDIN_FILENO);
    closefrom(STDERR_FILENO);
    work(1);
    for (int i = 0; i < 4; i++)
        printf("%d\n", open("/dev/null", O_RDWR));
}
