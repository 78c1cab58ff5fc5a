/* Only works: the hazard is in how it is started. */
#include "hazard.h"

int main(void)
{
    work(1);
    puts("done");
}
