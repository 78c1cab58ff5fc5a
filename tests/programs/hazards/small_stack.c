/* Works in a thread with the smallest stack there is, nearly all of it in use. */
#include <alloca.h>
#include <limits.h>

#include "hazard.h"

enum { SPARE_BYTES = 768 };

static void *work_at_the_bottom(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &bottom, &size) == 0);
    volatile char *filler = alloca((char *)&size - (char *)bottom - SPARE_BYTES);
    filler[0] = 1;
    work(1);
    return filler[0] ? unused : NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, work_at_the_bottom, NULL) == 0);
    join_thread(thread);
}
