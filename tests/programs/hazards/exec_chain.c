/* Replaces itself at once, many times over and by every function of the family, while another
 * thread runs. Each function fails first. The last program works. */
#include "hazard.h"

enum { WAYS = 9, LINKS = 4 * WAYS };

static void replace(int way, char *path, char *link)
{
    char *arguments[] = {path, link, NULL};
    switch (way) {
    case 0:
        execl(path, path, link, NULL);
        break;
    case 1:
        execle(path, path, link, NULL, environ);
        break;
    case 2:
        execlp(path, path, link, NULL);
        break;
    case 3:
        execv(path, arguments);
        break;
    case 4:
        execve(path, arguments, environ);
        break;
    case 5:
        execvp(path, arguments);
        break;
    case 6:
        execvpe(path, arguments, environ);
        break;
    case 7:
        execveat(AT_FDCWD, path, arguments, environ, 0);
        break;
    default:
        fexecve(open(path, O_RDONLY | O_CLOEXEC), arguments, environ);
    }
}

static void *spin(void *unused)
{
    BURN(60);
    return unused;
}

int main(int argc, char **argv)
{
    long link = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    char next[24];
    snprintf(next, sizeof next, "%ld", link + 1);
    replace(link % WAYS, "/dev/null", next);
    CHECK(errno == EACCES && !is_blocked(SIGURG));
    if (link == LINKS) {
        work(1);
        return 0;
    }
    if (link % 4 == 0)
        start_thread(spin, NULL);
    replace(link % WAYS, SELF, next);
    return 1;
}
