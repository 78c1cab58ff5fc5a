/* The packer's main loop: receives the Valgrind tool's messages, and reads its shared ring
 * buffer. */
#include <errno.h>
#include <signal.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "tracer/packer/process.h"

typedef struct {
    int socket;
    const packer_settings *settings;
    packer_status *status;
    packed_process *process; /* NULL before the first program, or if its ring is out of reach. */
    wire_ring *ring;
    uint64_t segments;
    bool is_first, is_awaited;
} connection;

/* False once the tool has gone. A tool that dies with answers unread resets the connection, which
 * is reported once and before the messages that it did send. */
static bool receive(const connection *tool, wire_message *body, int *descriptor)
{
    struct iovec part = {body, sizeof *body};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *descriptor)];
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t length;
    do
        length = recvmsg(tool->socket, &message, 0);
    while (length < 0 && (errno == EINTR || errno == ECONNRESET));
    *descriptor = -1;
    if (length > 0 && CMSG_FIRSTHDR(&message))
        memcpy(descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof *descriptor);
    return length == sizeof *body;
}

static void answer(const connection *tool, wire_message_kind kind)
{
    send(tool->socket, &(uint8_t){kind}, 1, MSG_NOSIGNAL);
}

static void consume_segment(connection *tool, uint64_t length)
{
    if (tool->ring)
        process_consume(tool->process, tool->ring->segments[tool->segments++ % WIRE_SEGMENTS],
                        MIN(length, WIRE_SEGMENT_BYTES));
}

static void detach_ring(connection *tool)
{
    if (tool->ring)
        shmdt(tool->ring);
    tool->ring = NULL;
    tool->segments = 0;
}

/* After exec or a kill, the ring still holds what the tool had no time to announce. */
static void end_program(connection *tool, trace_ending ending)
{
    const wire_ring *ring = tool->ring;
    if (ring && ring->announced == tool->segments &&
        ring->cursor - ring->segment_start <= WIRE_SEGMENT_BYTES)
        consume_segment(tool, ring->cursor - ring->segment_start);
    if (tool->process)
        process_finish(tool->process, ending);
    tool->process = NULL;
    detach_ring(tool);
}

/* In another IPC namespace the same id means other memory, or none. */
static wire_ring *attach_ring(int id)
{
    struct shmid_ds facts;
    if (shmctl(id, IPC_STAT, &facts) || facts.shm_segsz != sizeof(wire_ring) ||
        facts.shm_nattch != 1)
        return NULL;
    void *ring = shmat(id, NULL, 0);
    return (intptr_t)ring == -1 ? NULL : ring;
}

static void greet(connection *tool, int id)
{
    wire_ring *ring = attach_ring(id);
    answer(tool, MESSAGE_HELLO);
    if (tool->ring || !ring)
        end_program(tool, TRACE_EXECUTED);
    if (!ring) {
        process_notify(tool->status, NOTICE_PROCESS_LOST,
                       "a process runs untraced, because it shares no System V memory with sect: "
                       "check 'ipcs -l', and avoid a new IPC namespace");
        return;
    }
    tool->process = tool->process ?: process_new(tool->settings, tool->status);
    tool->process->ring = tool->ring = ring;
}

static void follow_fork(connection *tool, int childs_socket)
{
    tool->status->running++;
    pid_t child = childs_socket < 0 || !tool->process ? -1 : fork();
    if (child == 0) {
        close(tool->socket);
        detach_ring(tool);
        process_become_child(tool->process);
        tool->socket = childs_socket;
        tool->is_first = tool->is_awaited = false;
        return;
    }
    if (childs_socket >= 0)
        close(childs_socket);
    if (child > 0)
        return;
    tool->status->running--;
    process_notify(tool->status, NOTICE_PROCESS_LOST,
                   "a child process runs untraced, because no packer could be started for it: "
                   "check ulimit -u and -n");
}

static trace_ending converse(connection *tool)
{
    wire_message message;
    for (int descriptor; receive(tool, &message, &descriptor);) {
        if (message.kind == MESSAGE_HELLO) {
            greet(tool, message.value);
        } else if (message.kind == MESSAGE_SEGMENT) {
            consume_segment(tool, (uint32_t)message.value);
            answer(tool, MESSAGE_SEGMENT);
        } else if (message.kind == MESSAGE_FORK) {
            follow_fork(tool, descriptor);
        } else {
            tool->status->finishing += !tool->is_awaited;
            tool->is_awaited = true;
            answer(tool, MESSAGE_EXIT);
            return TRACE_EXITED;
        }
    }
    return TRACE_CUT;
}

void packer_serve(int socket, const packer_settings *settings, packer_status *status)
{
    /* It must outlast any signal that is meant for the program, or for its process group. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setpgid(0, 0);
    signal(SIGCHLD, SIG_IGN);

    connection tool = {socket, settings, status, .is_first = true, .is_awaited = true};
    trace_ending ending = converse(&tool);
    end_program(&tool, ending);
    if (tool.is_first)
        status->was_first_cut = ending == TRACE_CUT;
    status->running--;
    status->finishing -= tool.is_awaited;
    close(tool.socket);
    wait(NULL); /* For every child, since SIGCHLD is ignored: none is left to an absent init. */
    _exit(0);
}
