#include "synth/runtime/traffic.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const traffic_names[TRAFFIC_COUNT] = {
    "file_read",  "file_write",  "socket_read", "socket_write",
    "read_calls", "write_calls", "sync",        "wake",
};

/* Each of these takes some 100 microseconds. */
enum { CALLS_IN_TURN = 32, WAKES_IN_TURN = 16, BYTES_IN_TURN = 4 * LARGEST_BLOCK };
enum { OUTGOING = 0, INCOMING = LARGEST_BLOCK, ECHOED = 2 * LARGEST_BLOCK };
enum { CLIENT_STACK = 256 << 10 };

traffic traffic_scaled(const traffic *amounts, double factor)
{
    traffic scaled;
    for (int id = 0; id < TRAFFIC_COUNT; id++)
        scaled.of[id] = amounts->of[id] * factor;
    return scaled;
}

bool traffic_is_none(const traffic *amounts)
{
    return traffic_turns(amounts) == 0;
}

double traffic_turns(const traffic *amounts)
{
    const double *of = amounts->of;
    return (of[FILE_READ] + of[FILE_WRITE] + of[SOCKET_WRITE]) / BYTES_IN_TURN +
           (of[READ_CALLS] + of[WRITE_CALLS]) / CALLS_IN_TURN + of[WAKE] / WAKES_IN_TURN + of[SYNC];
}

/* The kernel counts the bytes of read() and write(), and sect those of the C library's recv() and
 * send(). Neither counts these two. */
static ssize_t receive_uncounted(int socket, char *bytes)
{
    return syscall(SYS_recvfrom, socket, bytes, (size_t)LARGEST_BLOCK, 0, NULL, NULL);
}

static ssize_t send_uncounted(int socket, const char *bytes, size_t size)
{
    return syscall(SYS_sendto, socket, bytes, size, MSG_NOSIGNAL, NULL, 0);
}

/* The client adds no bytes to the load's, as a real server's clients add none to the server's. */
static void *echo(void *argument)
{
    traffic_player *self = argument;
    char *bytes = self->buffers + ECHOED;
    for (ssize_t size; (size = receive_uncounted(self->line[1], bytes)) > 0;) {
        if (self->asks_usage) {
            load_usage usage = thread_usage();
            self->client_cpu = usage.cpu;
            self->client_system = usage.system;
            self->client_switches = usage.switches;
        }
        send_uncounted(self->line[1], bytes, (size_t)size);
    }
    shutdown(self->line[1], SHUT_RDWR);
    return NULL;
}

/* These two return 0 or an errno. */
static int open_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? errno : 0;
}

static int start_client(traffic_player *self)
{
    int error = open_pair(self->line);
    if (error)
        return error;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, CLIENT_STACK);
    error = pthread_create(&self->client, &attributes, echo, self);
    pthread_attr_destroy(&attributes);
    self->has_client = !error;
    return error;
}

bool traffic_start(traffic_player *self, const traffic *needs, scratch_file *scratch,
                   load_error *why)
{
    *self = (traffic_player){scratch, calloc(3, LARGEST_BLOCK), .loop = {-1, -1}, .line = {-1, -1},
                             .client_core = -1};
    int error = self->buffers ? 0 : ENOMEM;
    if (!error && needs->of[FILE_WRITE] > 0) /* Some file systems would compress zeros away. */
        syscall(SYS_getrandom, self->buffers + OUTGOING, LARGEST_BLOCK, 0);
    if (!error && needs->of[SOCKET_WRITE] > 0)
        error = open_pair(self->loop);
    if (!error && needs->of[WAKE] > 0)
        error = start_client(self);
    if (error)
        snprintf(why->text, sizeof why->text,
                 "cannot make the load's sockets and threads (%s): raise ulimit -n and -u, or use "
                 "a smaller --scale",
                 strerror(error));
    return !error;
}

void traffic_stop(traffic_player *self)
{
    if (!self->buffers)
        return;
    if (self->has_client) {
        shutdown(self->line[0], SHUT_WR);
        pthread_join(self->client, NULL);
    }
    for (int end = 0; end < 2; end++) {
        if (self->loop[end] >= 0)
            close(self->loop[end]);
        if (self->line[end] >= 0)
            close(self->line[end]);
    }
    free(self->buffers);
    self->buffers = NULL;
}

static void check(traffic_player *self, bool has_worked, const char *what)
{
    if (!has_worked && !*self->failed.text)
        snprintf(self->failed.text, sizeof self->failed.text, "the load's %s failed (%s)", what,
                 strerror(errno));
}

static uint64_t take_whole(traffic_player *self, traffic_id id)
{
    uint64_t whole = (uint64_t)at_least(self->owed.of[id], 0);
    self->owed.of[id] -= (double)whole;
    return whole;
}

/* Bytes that are cut into blocks of nearly one size. */
typedef struct {
    uint64_t bytes, count;
} blocks;

/* Takes the bytes that are owed, and their share of the calls, which `rivals` bytes also want. */
static blocks take_blocks(traffic_player *self, traffic_id id, traffic_id calls, double rivals)
{
    blocks taken = {take_whole(self, id), 0};
    if (!taken.bytes)
        return taken;
    double bytes = (double)taken.bytes, wanted = self->owed.of[calls] * bytes / (bytes + rivals);
    uint64_t fewest = (taken.bytes - 1) / LARGEST_BLOCK + 1;
    taken.count = (uint64_t)within(wanted + 0.5, (double)fewest, bytes);
    self->owed.of[calls] -= (double)taken.count;
    return taken;
}

static size_t next_block(blocks *left)
{
    size_t size = left->bytes / left->count--;
    left->bytes -= size;
    return size;
}

/* With a size of 0, it is a message that does not count. */
static void pass_message(traffic_player *self, int from, int to, size_t size)
{
    char *out = self->buffers + OUTGOING, *in = self->buffers + INCOMING;
    bool is_read = size && self->owed.of[SOCKET_READ] >= (double)size / 2;
    check(self,
          (size ? write(from, out, size) : send_uncounted(from, out, 1)) > 0 &&
              (is_read ? read(to, in, LARGEST_BLOCK) : receive_uncounted(to, in)) > 0,
          "socket");
    self->owed.of[SOCKET_READ] -= is_read ? (double)size : 0;
    self->owed.of[READ_CALLS] -= is_read;
}

/* Waking an idle CPU can take a hundred times as long as a switch, and the thread would have no
 * time left for its other work. So it and its client stay on one CPU for the turn. */
static bool stay_with_client(traffic_player *self, cpu_set_t *allowed)
{
    int cpu = sched_getcpu();
    if (cpu < 0 || sched_getaffinity(0, sizeof *allowed, allowed))
        return false;
    cpu_set_t only = {0};
    CPU_SET((unsigned)cpu, &only);
    if (cpu != self->client_core)
        pthread_setaffinity_np(self->client, sizeof only, &only);
    self->client_core = cpu;
    return CPU_COUNT(allowed) > 1 && sched_setaffinity(0, sizeof only, &only) == 0;
}

/* Messages go by the client as long as it is to be woken. */
static void play_sockets(traffic_player *self)
{
    blocks left = take_blocks(self, SOCKET_WRITE, WRITE_CALLS, self->owed.of[FILE_WRITE]);
    uint64_t wakes = self->has_client ? take_whole(self, WAKE) : 0;
    cpu_set_t allowed;
    bool is_confined = wakes && stay_with_client(self, &allowed);
    for (; wakes; wakes--) {
        self->asks_usage = wakes == 1;
        pass_message(self, self->line[0], self->line[0], left.count ? next_block(&left) : 0);
    }
    if (is_confined)
        sched_setaffinity(0, sizeof allowed, &allowed);
    while (left.count)
        pass_message(self, self->loop[0], self->loop[1], next_block(&left));
}

static void play_files(traffic_player *self)
{
    const char *out = self->buffers + OUTGOING, *what = "scratch file";
    for (blocks left = take_blocks(self, FILE_READ, READ_CALLS, 0); left.count;)
        check(self, scratch_read(self->scratch, self->buffers + INCOMING, next_block(&left)), what);
    for (blocks left = take_blocks(self, FILE_WRITE, WRITE_CALLS, 0); left.count;)
        check(self, scratch_write(self->scratch, out, next_block(&left)), what);
    /* Each sync has a byte of its own to write, or it would have nothing to wait for. */
    for (uint64_t syncs = take_whole(self, SYNC); syncs; syncs--) {
        check(self, scratch_write(self->scratch, out, 1) && fdatasync(self->scratch->file) == 0,
              what);
        self->owed.of[FILE_WRITE]--;
        self->owed.of[WRITE_CALLS]--;
    }
}

void traffic_play(traffic_player *self, const traffic *turn)
{
    for (int id = 0; id < TRAFFIC_COUNT; id++)
        self->owed.of[id] += turn->of[id];
    play_sockets(self);
    play_files(self);
    /* Calls that the bytes could not use, or could not do without, are soon forgotten. */
    for (int id = READ_CALLS; id <= WRITE_CALLS; id++)
        self->owed.of[id] = within(self->owed.of[id], -CALLS_IN_TURN, CALLS_IN_TURN);
}
