/* timed_waits: waits in a different way in each of its functions, and prints how long each slept:
 * its wall time, less what the scheduler says that it ran or was ready to run. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "workload.h"

enum { ROUNDS = 120, ANSWER_US = 4000 };

static int requests[2], pipe_ends[2], line_ends[2], sockets[2], file, schedstat;
static FILE *lines;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static _Atomic int is_held, is_signalled;

static double slept_seconds(void)
{
    char line[128] = "", *queued;
    CHECK(pread(schedstat, line, sizeof line - 1, 0) > 0);
    (void)strtod(line, &queued);
    return seconds_by(CLOCK_MONOTONIC) - thread_seconds() - strtod(queued, NULL) / 1e9;
}

static void answer(int request)
{
    if (request == 'm') {
        pthread_mutex_lock(&mutex);
        is_held = 1;
    }
    CHECK(usleep(ANSWER_US) == 0);
    if (request == 'm') {
        is_held = 0;
        pthread_mutex_unlock(&mutex);
    } else if (request == 'c') {
        pthread_mutex_lock(&guard);
        is_signalled = 1;
        pthread_mutex_unlock(&guard);
        pthread_cond_signal(&condition);
    } else {
        int to = request == 'p' ? pipe_ends[1] : request == 'l' ? line_ends[1] : sockets[1];
        CHECK(write(to, "\n", 1) == 1);
    }
}

static void *serve(void *unused)
{
    for (char request; read(requests[0], &request, 1) == 1;)
        answer(request);
    return unused;
}

static void ask(char request)
{
    CHECK(write(requests[1], &request, 1) == 1);
}

DISTINCT static void in_short_sleeps(void)
{
    for (int i = 0; i < 40; i++)
        CHECK(usleep(200) == 0);
}

DISTINCT static void in_long_sleep(void)
{
    CHECK(usleep(20000) == 0);
}

DISTINCT static void in_pipe(void)
{
    ask('p');
    CHECK(read(pipe_ends[0], &(char){0}, 1) == 1);
}

DISTINCT static void in_stdio(void)
{
    ask('l');
    CHECK(fgetc(lines) == '\n');
}

DISTINCT static void in_socket(void)
{
    ask('s');
    CHECK(recv(sockets[0], &(char){0}, 1, 0) == 1);
}

DISTINCT static void in_mutex(void)
{
    ask('m');
    for (int i = 0; i < 10 && !is_held; i++)
        CHECK(usleep(100) == 0);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

DISTINCT static void in_condition(void)
{
    ask('c');
    pthread_mutex_lock(&guard);
    while (!is_signalled)
        pthread_cond_wait(&condition, &guard);
    is_signalled = 0;
    pthread_mutex_unlock(&guard);
}

DISTINCT static void in_fsync(void)
{
    CHECK(write(file, "x", 1) == 1 && fsync(file) == 0);
}

#define KIND(function)                                                                             \
    {                                                                                              \
#function, function, 0                                                                     \
    }

int main(void)
{
    static struct {
        const char *name;
        void (*wait)(void);
        double seconds;
    } kinds[] = {KIND(in_short_sleeps), KIND(in_long_sleep), KIND(in_pipe),      KIND(in_stdio),
                 KIND(in_socket),       KIND(in_mutex),      KIND(in_condition), KIND(in_fsync)};
    enum { KINDS = sizeof kinds / sizeof *kinds };
    pthread_t server;
    CHECK(!pipe(requests) && !pipe(pipe_ends) && !pipe(line_ends));
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    lines = fdopen(line_ends[0], "r");
    file = open("synced", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
    CHECK(lines && file >= 0 && !pthread_create(&server, NULL, serve, NULL));
    for (int i = 0; i < ROUNDS * KINDS; i++) {
        double before = slept_seconds();
        kinds[i % KINDS].wait();
        kinds[i % KINDS].seconds += slept_seconds() - before;
    }
    for (int i = 0; i < KINDS; i++)
        printf("%s\"%s\": %f", i ? ", " : "{", kinds[i].name, kinds[i].seconds);
    printf("}\n");
}
