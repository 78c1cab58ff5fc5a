#include "cli/top/terminal.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/units.h"
#include "output/print.h"

/* The second screen, no cursor, and no wrapping of long lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"

/* That of a VT100, for a terminal that does not report its size. */
enum { USUAL_HEIGHT = 24 };

static struct termios original;
static volatile sig_atomic_t is_wanted, is_taken, needs_redraw;
static bool reads_keys;

/* From here to on_change(), everything also runs in signal handlers. */
static void send(const char *codes)
{
    ssize_t unused = write(STDOUT_FILENO, codes, strlen(codes));
    (void)unused;
}

static bool is_in_foreground(void)
{
    return tcgetpgrp(STDOUT_FILENO) == getpgrp();
}

static void take(void)
{
    if (!is_wanted || !is_in_foreground())
        return;
    struct termios raw = original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    bool was_taken = is_taken;
    is_taken = true;
    tcsetattr(STDOUT_FILENO, TCSANOW, &raw);
    send(was_taken ? "" : ENTER);
}

static void give_back(void)
{
    if (!is_taken)
        return;
    send(LEAVE);
    tcsetattr(STDOUT_FILENO, TCSANOW, &original);
    is_taken = false;
}

/* Restores the terminal, and lets the signal take its default action. If that was to stop us, this
 * continues on SIGCONT. */
static void on_interruption(int number)
{
    int error = errno;
    give_back();
    struct sigaction ours;
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    raise(number);
    sigaction(number, &ours, NULL);
    take();
    needs_redraw = true;
    errno = error;
}

static void on_change(int number)
{
    int error = errno;
    if (number == SIGCONT)
        take();
    needs_redraw = true;
    errno = error;
}

static void catch_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number == SIGCHLD || number == SIGURG || sigaction(number, NULL, &action) ||
            action.sa_handler != SIG_DFL)
            continue;
        bool is_harmless = number == SIGWINCH || number == SIGCONT;
        action = (struct sigaction){.sa_handler = is_harmless ? on_change : on_interruption,
                                    .sa_flags = SA_NODEFER | SA_RESTART};
        sigaddset(&action.sa_mask, number == SIGTTOU ? SIGWINCH : SIGTTOU);
        sigaction(number, &action, NULL);
    }
}

bool top_terminal_enter(void)
{
    const char *terminal = getenv("TERM");
    if (!terminal || strcmp(terminal, "dumb") == 0 || !is_in_foreground() ||
        tcgetattr(STDOUT_FILENO, &original))
        return false;
    reads_keys = isatty(STDIN_FILENO);
    is_wanted = true;
    atexit(top_terminal_leave);
    catch_signals();
    take();
    return true;
}

void top_terminal_leave(void)
{
    is_wanted = false;
    give_back();
}

unsigned top_terminal_height(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

void top_terminal_draw(const char *lines)
{
    take();
    if (!is_taken)
        return;
    arena memory = {0};
    unsigned height = top_terminal_height();
    for (unsigned row = 1; row <= height; row++) {
        int length = (int)strcspn(lines, "\n");
        print_unescaped(stdout, arena_format(&memory, "\033[%uH\033[K%.*s", row, length, lines));
        lines += length + (lines[length] == '\n');
    }
    fflush(stdout);
    arena_free(&memory);
}

/* Bytes that came together are taken one key at a time. */
static int take_key(char *pending)
{
    static const struct {
        const char *bytes;
        int key;
    } sequences[] = {{"\033[A", KEY_UP},   {"\033OA", KEY_UP},       {"\033[B", KEY_DOWN},
                     {"\033OB", KEY_DOWN}, {"\033[5~", KEY_PAGE_UP}, {"\033[6~", KEY_PAGE_DOWN}};
    int key = (unsigned char)*pending;
    size_t length = key == '\033' ? strlen(pending) : 1;
    for (size_t i = 0; i < COUNT_OF(sequences); i++) {
        if (strncmp(pending, sequences[i].bytes, strlen(sequences[i].bytes)) == 0) {
            key = sequences[i].key;
            length = strlen(sequences[i].bytes);
        }
    }
    memmove(pending, pending + length, strlen(pending + length) + 1);
    return key;
}

int top_terminal_wait(uint64_t timeout_ns)
{
    static char pending[64];
    struct pollfd keys = {reads_keys && is_taken ? STDIN_FILENO : -1, POLLIN, 0};
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_SECOND),
                               (long)(timeout_ns % NS_PER_SECOND)};
    if (!*pending && !needs_redraw && ppoll(&keys, 1, &timeout, NULL) > 0) {
        ssize_t length = read(STDIN_FILENO, pending, sizeof pending - 1);
        pending[MAX(length, 0)] = '\0';
        reads_keys = length > 0;
    }
    if (*pending)
        return take_key(pending);
    bool redraw = needs_redraw;
    needs_redraw = false;
    return redraw ? KEY_REDRAW : KEY_NONE;
}
