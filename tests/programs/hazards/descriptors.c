/* Closes or replaces descriptors that are not its own. Its file must stay as it left it. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "hazard.h"

static const char contents[] = "the program's own bytes\n";
static int limit, replaced_below;

static int open_own_file(void)
{
    int file = open("own", O_RDWR | O_CREAT, 0600);
    CHECK(pwrite(file, contents, sizeof contents - 1, 0) > 0);
    return file;
}

static void close_all(void)
{
    for (int number = STDERR_FILENO + 1; number < limit; number++)
        close(number);
}

static void replace_all(void)
{
    closefrom(STDERR_FILENO + 1);
    int file = open_own_file();
    for (replaced_below = file + 1; replaced_below < limit; replaced_below++)
        CHECK(dup2(file, replaced_below) == replaced_below);
}

static void replace_stderr(void)
{
    CHECK(close(STDERR_FILENO) == 0 && open_own_file() == STDERR_FILENO);
}

static void use_up_all(void)
{
    while (dup(STDIN_FILENO) >= 0) {
    }
    CHECK(errno == EMFILE);
}

static const variant variants[] = {{"close", close_all},
                                   {"replace", replace_all},
                                   {"stderr", replace_stderr},
                                   {"exhaust", use_up_all}};

static void *work_and_check(void *unused)
{
    work(4);
    for (int number = STDERR_FILENO + 1; number < replaced_below; number++) {
        CHECK(lseek(number, 0, SEEK_CUR) == 0 && fcntl(number, F_GETFD) == 0);
        CHECK(!(fcntl(number, F_GETFL) & O_ASYNC));
    }
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    limit = getdtablesize();
    close(open_own_file());
    work(4);
    ROW_NAMED(variants, argv[1])->run();
    join_thread(start_thread(work_and_check, NULL));
    pid_t child = fork();
    if (child == 0) {
        if (replaced_below) /* With no descriptor free, the child can have no recording. */
            measurements = NULL;
        work_and_check(NULL);
        exit(0);
    }
    wait_for_success(child);
    work_and_check(NULL);
}
