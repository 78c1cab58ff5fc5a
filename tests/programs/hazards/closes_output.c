/* Tells its reader that it is ready by closing stdout and stderr, in the way that its argument
 * names. Then it sleeps until the FIFO 'released' is opened. */
#include "hazard.h"

static void by_close(void)
{
    CHECK(close(STDOUT_FILENO) == 0 && close(STDERR_FILENO) == 0);
}

static void by_fclose(void)
{
    CHECK(fclose(stdout) == 0 && fclose(stderr) == 0);
}

static void by_dup2(void)
{
    int null = open("/dev/null", O_WRONLY);
    CHECK(dup2(null, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0);
}

static void by_freopen(void)
{
    CHECK(freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr));
}

static void by_close_range(void)
{
    CHECK(close_range(STDOUT_FILENO, STDERR_FILENO, 0) == 0);
}

static const variant variants[] = {{"close", by_close},
                                   {"fclose", by_fclose},
                                   {"dup2", by_dup2},
                                   {"freopen", by_freopen},
                                   {"close_range", by_close_range}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    puts("ready");
    ROW_NAMED(variants, argv[1])->run();
    return open("released", O_RDONLY) < 0;
}
