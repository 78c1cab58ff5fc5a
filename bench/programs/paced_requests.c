/* paced_requests SOCKET RATE FACTOR...: sends Redis RATE times each FACTOR requests a second, for a
 * second each. The pace does not depend on the answers, as that of many users would not. */
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "synth/runtime/mixer.h"
#include "workload.h"

enum { KEYS = 20000, VALUE_BYTES = 200, READS_FOR_A_WRITE = 9 };

static void send_request(int server, unsigned number)
{
    char request[2 * VALUE_BYTES];
    unsigned key = number * 2654435761U % KEYS;
    int length =
        number % (READS_FOR_A_WRITE + 1)
            ? snprintf(request, sizeof request, "GET key%u\r\n", key / 10 * 10)
            : snprintf(request, sizeof request, "SET key%u %0*u\r\n", key, VALUE_BYTES, key);
    CHECK(write(server, request, (size_t)length) == length);
}

static void drop_answers(int server)
{
    static char answers[1 << 16];
    while (recv(server, answers, sizeof answers, MSG_DONTWAIT) == sizeof answers)
        continue;
}

int main(int argc, char **argv)
{
    CHECK(argc > 3);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(connect(server, (struct sockaddr *)&address, sizeof address) == 0);
    prctl(PR_SET_TIMERSLACK, 1);
    double start = seconds_by(CLOCK_MONOTONIC);
    unsigned sent = 0;
    for (int second = 0; second < argc - 3; second++) {
        long count = strtol(argv[2], NULL, 10) * strtol(argv[3 + second], NULL, 10);
        for (long i = 0; i < count; i++) {
            sleep_until(start + second + (double)i / (double)count);
            drop_answers(server);
            send_request(server, sent++);
        }
    }
}
