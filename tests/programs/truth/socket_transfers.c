/* Sends 1,111 bytes in four calls and receives them in seven, each call of another kind. */
#include <errno.h>
#include <sys/socket.h>

#include "truth.h"

/* What _FORTIFY_SOURCE turns recv() and recvfrom() into. */
ssize_t __recv_chk(int socket, void *bytes, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int socket, void *bytes, size_t size, size_t room, int flags,
                       __SOCKADDR_ARG address, socklen_t *length);

int main(void)
{
    static char bytes[1000];
    int ends[2];
    struct iovec parts[] = {{bytes, 100}, {bytes, 400}, {bytes, 600}};
    struct mmsghdr messages[3] = {0};
    for (int i = 0; i < 3; i++)
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &parts[i], .msg_iovlen = 1};
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);

    CHECK(send(ends[0], bytes, 1, 0) == 1);
    CHECK(recv(ends[1], bytes, sizeof bytes, MSG_PEEK) == 1);
    CHECK(__recv_chk(ends[1], bytes, 20, sizeof bytes, 0) == 1);
    CHECK(sendto(ends[0], bytes, 10, 0, NULL, 0) == 10);
    CHECK(recvfrom(ends[1], bytes, sizeof bytes, MSG_PEEK, NULL, NULL) == 10);
    CHECK(__recvfrom_chk(ends[1], bytes, 20, sizeof bytes, 0, NULL, NULL) == 10);
    CHECK(sendmsg(ends[0], &messages[0].msg_hdr, 0) == 100);
    CHECK(recvmsg(ends[1], &messages[0].msg_hdr, 0) == 100);
    CHECK(sendmmsg(ends[0], messages + 1, 2, 0) == 2);
    CHECK(recvmmsg(ends[1], messages + 1, 2, 0, NULL) == 2);
    CHECK(recv(ends[1], bytes, sizeof bytes, MSG_DONTWAIT) == -1 && errno == EAGAIN);
}
