/* Works in main, in a thread and in a child: the hazard is in how it is compiled. */
#include "hazard.h"

static void *work_a_third(void *unused)
{
    work(3);
    return unused;
}

int main(void)
{
    work_a_third(NULL);
    join_thread(start_thread(work_a_third, NULL));
    pid_t child = fork();
    if (child == 0) {
        work_a_third(NULL);
        _exit(0);
    }
    wait_for_success(child);
}
