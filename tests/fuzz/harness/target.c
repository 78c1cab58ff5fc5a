/* The entry points that libFuzzer calls. scripts/fuzz sets the variables that are read here. */
#include "fuzz/harness/target.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "fuzz/harness/mutations.h"
#include "symbols/input_file.h"

enum { CPU_SECONDS_PER_INPUT = 10 };

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
int __real_input_file_open(const char *path, int flags, struct stat *status);
int __wrap_input_file_open(const char *path, int flags, struct stat *status);

static timer_t input_timer;
static const char *program;

void target_report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dprintf(STDERR_FILENO, "FINDING: ");
    vdprintf(STDERR_FILENO, format, arguments);
    dprintf(STDERR_FILENO, "\n");
    va_end(arguments);
    abort();
}

void target_write(const char *path, decoder content)
{
    FILE *file = fopen(path, "we");
    expect(file, "cannot write %s: %m", path);
    if (bytes_left(content))
        fwrite(content.at, 1, bytes_left(content), file);
    fclose(file);
}

decoder target_read(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "re");
    expect(file && fstat(fileno(file), &status) == 0, "cannot read %s: %m", path);
    uint8_t *bytes = memory_allocate((size_t)status.st_size, 1);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return (decoder){bytes, bytes + size, false};
}

/* Inputs name binaries, sources and JIT maps. So that a run neither reads nor depends on the
 * machine's files, the fixtures' program is one built here, and all else is in this directory. */
int __wrap_input_file_open(const char *path, int flags, struct stat *status)
{
    const char *name = text_base_name(path);
    return __real_input_file_open(program && strcmp(name, "app") == 0 ? program : name, flags,
                                  status);
}

static void write_variants(const char *directory, const char *source, decoder content)
{
    for (size_t variant = 0; variant < target.variant_count; variant++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s.%zu", directory, text_base_name(source), variant);
        FILE *seed = fopen(path, "we");
        expect(seed, "cannot write %s: %m", path);
        fputc((int)variant, seed);
        fwrite(content.at, 1, bytes_left(content), seed);
        fclose(seed);
    }
    free((void *)content.at);
}

static decoder flatten(const char *fixture)
{
    char *bytes;
    size_t size;
    FILE *seed = open_memstream(&bytes, &size);
    int before = open(".", O_RDONLY | O_CLOEXEC);
    expect(chdir(fixture) == 0, "cannot enter %s: %m", fixture);
    target.flatten(seed);
    expect(fchdir(before) == 0, "cannot return from %s: %m", fixture);
    close(before);
    fclose(seed);
    return (decoder){(uint8_t *)bytes, (uint8_t *)bytes + size, false};
}

static void write_seeds(const char *directory, const char *pattern, decoder (*read)(const char *))
{
    glob_t found = {0};
    if (pattern)
        glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        write_variants(directory, found.gl_pathv[i], read(found.gl_pathv[i]));
    globfree(&found);
}

static timer_t create_cpu_timer(int signal)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    expect(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0, "no timer: %m");
    return timer;
}

static void set_timer(timer_t timer, time_t seconds)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
}

static void report_slow_input(int signal)
{
    (void)signal;
    static const char line[] = "FINDING: this input takes too much CPU time\n";
    (void)!write(STDERR_FILENO, line, sizeof line - 1);
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    const char *seeds = getenv("FUZZ_WRITE_SEEDS");
    if (seeds) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "tests/fuzz/seeds/%s/*", text_base_name(**argv));
        write_seeds(seeds, pattern, target_read);
        write_seeds(seeds, target.fixtures, target.flatten ? flatten : target_read);
        exit(EXIT_SUCCESS);
    }
    const char *scratch = getenv("FUZZ_SCRATCH");
    expect(scratch && mkdir(scratch, 0700) == 0 && chdir(scratch) == 0,
           "FUZZ_SCRATCH must name a new directory: use scripts/fuzz");
    program = getenv("FUZZ_PROGRAM");

    /* libFuzzer's own limits go by the wall clock. At SIGUSR1 it ends with its statistics. */
    set_timer(create_cpu_timer(SIGUSR1), strtol(getenv("FUZZ_SECONDS") ?: "0", NULL, 10));
    input_timer = create_cpu_timer(SIGXCPU);
    signal(SIGXCPU, report_slow_input);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    if (size < 2)
        return mutations_of_text(bytes, size, room, seed);
    if (seed % 4 == 0)
        bytes[0] = (uint8_t)(seed / 4 % target.variant_count);
    return 1 + (target.flatten ? mutations_of_pieces : mutations_of_text)(bytes + 1, size - 1,
                                                                          room - 1, seed);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level ? remove(path) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size || bytes[0] >= target.variant_count)
        return 0;
    set_timer(input_timer, CPU_SECONDS_PER_INPUT);
    target.run(bytes[0], (decoder){bytes + 1, bytes + size, false});
    set_timer(input_timer, 0);
    if (!getenv("KEEP_SCRATCH"))
        nftw(".", remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return 0;
}
