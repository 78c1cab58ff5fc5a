/* Calls pthread_exit in main. Another thread works after that, and ends the process. */
#include "hazard.h"

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    join_thread(main_thread);
    work(2);
    puts("outlived main");
    return unused;
}

int main(void)
{
    main_thread = pthread_self();
    start_thread(outlive_main, NULL);
    work(2);
    pthread_exit(NULL);
}
