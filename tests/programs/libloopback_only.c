/* Preloaded into a server that has no flag for its address, this keeps it to 127.0.0.1. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int loopback_bind(int socket, const struct sockaddr *wanted, socklen_t size) __asm__("bind");

int loopback_bind(int socket, const struct sockaddr *wanted, socklen_t size)
{
    union {
        struct sockaddr_storage any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {0};
    memcpy(&address, wanted, size < sizeof address ? size : sizeof address);
    if (address.any.ss_family == AF_INET)
        inet_pton(AF_INET, "127.0.0.1", &address.four.sin_addr);
    if (address.any.ss_family == AF_INET6)
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &address.six.sin6_addr);
    return (int)syscall(SYS_bind, socket, &address, size);
}
