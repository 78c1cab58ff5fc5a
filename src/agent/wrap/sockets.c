/* The calls of sockets, which the kernel leaves out of a thread's counts of reading and writing. */
#include "agent/guest/libc.h"
#include "agent/sample/transfers.h"

static ssize_t count_sent(ssize_t result)
{
    transfers_by_socket.write_calls++;
    transfers_by_socket.write_bytes += result > 0 ? (uint64_t)result : 0;
    return result;
}

/* Bytes that are only peeked at count when they are taken. */
static ssize_t count_received(ssize_t result, int flags)
{
    transfers_by_socket.read_calls++;
    transfers_by_socket.read_bytes += result > 0 && !(flags & MSG_PEEK) ? (uint64_t)result : 0;
    return result;
}

static ssize_t bytes_in(const struct mmsghdr *messages, int count)
{
    ssize_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += messages[i].msg_len;
    return bytes;
}

EXPORTED ssize_t send(int socket, const void *bytes, size_t size, int flags)
{
    return count_sent(NEXT(send)(socket, bytes, size, flags));
}

EXPORTED ssize_t sendto(int socket, const void *bytes, size_t size, int flags,
                        __CONST_SOCKADDR_ARG address, socklen_t length)
{
    return count_sent(NEXT(sendto)(socket, bytes, size, flags, address, length));
}

EXPORTED ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    return count_sent(NEXT(sendmsg)(socket, message, flags));
}

EXPORTED int sendmmsg(int socket, struct mmsghdr *messages, unsigned count, int flags)
{
    int sent = NEXT(sendmmsg)(socket, messages, count, flags);
    count_sent(bytes_in(messages, sent));
    return sent;
}

EXPORTED ssize_t recv(int socket, void *bytes, size_t size, int flags)
{
    return count_received(NEXT(recv)(socket, bytes, size, flags), flags);
}

EXPORTED ssize_t recvfrom(int socket, void *bytes, size_t size, int flags, __SOCKADDR_ARG address,
                          socklen_t *length)
{
    return count_received(NEXT(recvfrom)(socket, bytes, size, flags, address, length), flags);
}

EXPORTED ssize_t recvmsg(int socket, struct msghdr *message, int flags)
{
    return count_received(NEXT(recvmsg)(socket, message, flags), flags);
}

EXPORTED int recvmmsg(int socket, struct mmsghdr *messages, unsigned count, int flags,
                      struct timespec *timeout)
{
    int received = NEXT(recvmmsg)(socket, messages, count, flags, timeout);
    count_received(bytes_in(messages, received), flags);
    return received;
}

/* What _FORTIFY_SOURCE turns recv() and recvfrom() into. */
EXPORTED ssize_t __recv_chk(int socket, void *bytes, size_t size, size_t room, int flags);
EXPORTED ssize_t __recvfrom_chk(int socket, void *bytes, size_t size, size_t room, int flags,
                                __SOCKADDR_ARG address, socklen_t *length);
_Noreturn void __chk_fail(void);

ssize_t __recv_chk(int socket, void *bytes, size_t size, size_t room, int flags)
{
    if (size > room)
        __chk_fail();
    return count_received(NEXT(recv)(socket, bytes, size, flags), flags);
}

ssize_t __recvfrom_chk(int socket, void *bytes, size_t size, size_t room, int flags,
                       __SOCKADDR_ARG address, socklen_t *length)
{
    if (size > room)
        __chk_fail();
    return count_received(NEXT(recvfrom)(socket, bytes, size, flags, address, length), flags);
}
