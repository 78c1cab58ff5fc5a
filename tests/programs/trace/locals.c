/* locals LIBRARY: two threads in turn print their tid and the addresses of a local, of this
 * program's thread-local and of the library's. Then it unloads the library. */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

static _Thread_local volatile int own = 5;
static volatile long *(*plugin_local)(void);

static void *report(void *name)
{
    volatile int local = own;
    if (name)
        pthread_setname_np(pthread_self(), name);
    printf("%d %p %p %p\n", gettid(), (void *)&local, (void *)&own, (void *)plugin_local());
    return NULL;
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    CHECK(library);
    plugin_local = dlsym(library, "plugin_local");
    report(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, report, "helper") == 0);
    pthread_join(thread, NULL);
    return dlclose(library);
}
