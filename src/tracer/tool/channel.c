/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tracer/tool/channel.h"

#include <sys/shm.h>
#include <sys/socket.h>

/* Pages are up to 64 KiB on aarch64. */
enum { EVENT_HEAD_BYTES = 2 * sizeof(UInt), LARGEST_PAGE_BYTES = 64 << 10 };

wire_ring *ring;
static Int packer = -1, childs_packer = -1;
static UInt lent_segments;
static UChar *event_cursor;

/* The result, or minus the error. */
static Word system_call(UWord number, UWord first, UWord second, UWord third, UWord fourth)
{
    SysRes result;
    do
        result = VG_(do_syscall)(number, first, second, third, fourth, 0, 0, 0, 0);
    while (sr_isError(result) && sr_Err(result) == VKI_EINTR);
    return sr_isError(result) ? -(Word)sr_Err(result) : (Word)sr_Res(result);
}

static Int hide(Int descriptor)
{
    if (system_call(__NR_fcntl, descriptor, VKI_F_GETFD, 0, 0) < 0)
        return -1;
    descriptor = VG_(safe_fd)(descriptor);
    system_call(__NR_fcntl, descriptor, VKI_F_SETFD, 0, 0);
    return descriptor;
}

/* Valgrind passes its options on to the program that this one executes. */
static HChar **find_option(const HChar *prefix)
{
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        HChar **option = VG_(indexXA)(VG_(args_for_valgrind), i);
        if (VG_(strncmp)(*option, prefix, VG_(strlen)(prefix)) == 0)
            return option;
    }
    VG_(fmsg)("this tool is started by 'sect trace'\n");
    VG_(exit)(1);
}

static Int pass_on(const HChar *prefix, Int descriptor)
{
    HChar *option = VG_(malloc)("sect.option", VG_(strlen)(prefix) + sizeof "-2147483648");
    VG_(sprintf)(option, "%s%d", prefix, descriptor);
    *find_option(prefix) = option;
    return descriptor;
}

static Int adopt(const HChar *prefix)
{
    Int given = (Int)VG_(strtoll10)(*find_option(prefix) + VG_(strlen)(prefix), NULL);
    return pass_on(prefix, hide(given));
}

static void disconnect(void)
{
    if (packer >= 0)
        VG_(close)(packer);
    packer = pass_on(WIRE_SOCKET_OPTION, -1);
    lent_segments = 0;
}

static void send_message(wire_message_kind kind, Int value, Int descriptor)
{
    wire_message body = {kind, value};
    struct iovec part = {&body, sizeof body};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (descriptor >= 0) {
        struct cmsghdr *rights = message.msg_control = control;
        message.msg_controllen = sizeof control;
        *rights = (struct cmsghdr){CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
        VG_(memcpy)(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    }
    if (packer >= 0 && system_call(__NR_sendmsg, packer, (UWord)&message, MSG_NOSIGNAL, 0) < 0)
        disconnect();
}

/* `answer` tells the packer's answers apart, since an earlier program may have left some unread. */
static void await(wire_message_kind answer)
{
    for (UChar received = 0xff; packer >= 0 && received != answer;)
        if (system_call(__NR_read, packer, (UWord)&received, 1, 0) != 1)
            disconnect();
}

static void await_segments(UInt at_most)
{
    while (lent_segments > at_most) {
        lent_segments--;
        await(MESSAGE_SEGMENT);
    }
}

static void begin_segment(void)
{
    ring->cursor = ring->segment_start = (Addr)ring->segments[ring->announced % WIRE_SEGMENTS];
    ring->limit = ring->cursor + WIRE_SEGMENT_BYTES - WIRE_SLACK_BYTES;
}

/* System V memory, because a memfd would count against RLIMIT_FSIZE. It is marked for removal at
 * once, so it goes with its last user. What was at its address is unmapped first, since gVisor
 * lacks SHM_REMAP. */
static void attach_ring(void)
{
    Word id = system_call(__NR_shmget, IPC_PRIVATE, sizeof *ring, 0600, 0);
    system_call(__NR_munmap, (UWord)ring, sizeof *ring, 0, 0);
    Bool attached = id >= 0 && system_call(__NR_shmat, id, (UWord)ring, 0, 0) > 0;
    if (id >= 0)
        system_call(__NR_shmctl, id, IPC_RMID, 0, 0);
    if (!attached) /* A child must not go on writing into its parent's. */
        VG_(do_syscall)
    (__NR_mmap, (UWord)ring, sizeof *ring, VKI_PROT_READ | VKI_PROT_WRITE,
     VKI_MAP_FIXED | VKI_MAP_PRIVATE | VKI_MAP_ANONYMOUS, -1, 0, 0, 0);
    lent_segments = 0;
    begin_segment();
    send_message(MESSAGE_HELLO, attached ? (Int)id : -1, -1);
    await(MESSAGE_HELLO);
}

void channel_open(void)
{
    adopt(WIRE_LOG_OPTION);
    packer = adopt(WIRE_SOCKET_OPTION);
    /* Memory that Valgrind knows as the tool's, with whole pages to map the ring over. */
    void *room = VG_(malloc)("sect.ring", sizeof *ring + 2 * LARGEST_PAGE_BYTES);
    ring = (wire_ring *)VG_ROUNDUP(room, LARGEST_PAGE_BYTES);
    attach_ring();
}

void channel_flush(void)
{
    Int length = (Int)(ring->cursor - ring->segment_start);
    send_message(MESSAGE_SEGMENT, length, -1);
    lent_segments++;
    await_segments(WIRE_SEGMENTS - 1);
    ring->cursor = ring->segment_start; /* So that a kill between these lines repeats nothing. */
    __asm__ volatile("" ::: "memory");
    ring->announced++;
    begin_segment();
}

Bool channel_drain(void)
{
    channel_flush();
    await_segments(0);
    return packer >= 0;
}

void channel_prepare_fork(void)
{
    channel_flush();
    Int ends[2];
    childs_packer = -1;
    if (system_call(__NR_socketpair, AF_UNIX, SOCK_SEQPACKET, 0, (UWord)ends) < 0) {
        send_message(MESSAGE_FORK, 0, -1);
        return;
    }
    send_message(MESSAGE_FORK, 0, ends[0]);
    VG_(close)(ends[0]);
    childs_packer = hide(ends[1]);
}

void channel_resume_parent(void)
{
    if (childs_packer >= 0)
        VG_(close)(childs_packer);
    childs_packer = -1;
}

void channel_resume_child(void)
{
    disconnect();
    packer = pass_on(WIRE_SOCKET_OPTION, childs_packer);
    childs_packer = -1;
    attach_ring();
}

void channel_close(void)
{
    channel_flush();
    send_message(MESSAGE_EXIT, 0, -1);
    await(MESSAGE_EXIT);
}

void event_begin(wire_event_kind kind)
{
    if (ring->cursor > ring->limit)
        channel_flush();
    event_cursor = encode_number((UChar *)ring->cursor + EVENT_HEAD_BYTES, kind);
}

void event_add(ULong number)
{
    event_cursor = encode_number(event_cursor, number);
}

void event_add_bytes(const void *bytes, SizeT length)
{
    event_add(length);
    VG_(memcpy)(event_cursor, bytes, length);
    event_cursor += length;
}

void event_add_string(const HChar *string)
{
    SizeT length = VG_(strlen)(string);
    event_add_bytes(string, length < VKI_PATH_MAX ? length : VKI_PATH_MAX);
}

void event_end(void)
{
    UInt head[2] = {WIRE_EVENT, (UInt)((Addr)event_cursor - ring->cursor - EVENT_HEAD_BYTES)};
    __builtin_memcpy((void *)ring->cursor, head, sizeof head);
    ring->cursor = (Addr)event_cursor;
}

void event_send(wire_event_kind kind, const ULong *numbers, SizeT count)
{
    event_begin(kind);
    for (SizeT i = 0; i < count; i++)
        event_add(numbers[i]);
    event_end();
}
