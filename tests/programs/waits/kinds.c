/* Waits in a known way in each of its functions, and prints as JSON how long each one slept: its
 * wall time, less what the scheduler says that it ran or was ready to run. */
#include <poll.h>
#include <pthread.h>
#include <sect.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "waits/scheduler.h"

enum { ROUNDS = 8, WAIT_US = 20000 };

static int ends[2], sockets[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

static void *send_late(void *descriptor)
{
    CHECK(usleep(WAIT_US) == 0 && write(*(int *)descriptor, "x", 1) == 1);
    return NULL;
}

static void send_later(int *descriptor)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, send_late, descriptor) && !pthread_detach(thread));
}

DISTINCT static void in_sleep(void)
{
    SECT_PHASE("rest");
    CHECK(usleep(3 * WAIT_US) == 0);
}

DISTINCT static void in_pipe(void)
{
    char byte;
    send_later(&ends[1]);
    CHECK(read(ends[0], &byte, 1) == 1);
}

DISTINCT static void in_network(void)
{
    char byte;
    send_later(&sockets[1]);
    CHECK(read(sockets[0], &byte, 1) == 1);
}

DISTINCT static void in_poll(void)
{
    CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, WAIT_US / 1000) == 0);
}

DISTINCT static void in_condition(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long ns = until.tv_nsec + WAIT_US * 1000L;
    until = (struct timespec){until.tv_sec + ns / 1000000000, ns % 1000000000};
    pthread_mutex_lock(&mutex);
    CHECK(pthread_cond_timedwait(&condition, &mutex, &until));
    pthread_mutex_unlock(&mutex);
}

DISTINCT static void in_child(void)
{
    pid_t child = fork();
    if (!child)
        _exit(usleep(WAIT_US));
    CHECK(waitpid(child, NULL, 0) == child);
}

int main(void)
{
    static struct {
        const char *reason;
        void (*wait)(void);
        double seconds;
    } kinds[] = {{"sleep", in_sleep, 0}, {"pipe", in_pipe, 0},           {"network", in_network, 0},
                 {"poll", in_poll, 0},   {"condition", in_condition, 0}, {"child", in_child, 0}};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    CHECK(!pipe(ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    for (int i = 0; i < ROUNDS * KINDS; i++) {
        double before = slept_seconds();
        kinds[i % KINDS].wait();
        kinds[i % KINDS].seconds += slept_seconds() - before;
    }
    for (int i = 0; i < KINDS; i++)
        printf("%s\"%s\": %f", i ? ", " : "{", kinds[i].reason, kinds[i].seconds);
    printf(", \"pid\": %d}\n", getpid());
}
