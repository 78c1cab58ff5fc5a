/* Cuts its own recording's files to the size that its second argument gives, as a careless script
 * might, and goes on working in two threads and a child. Leaves the file 'cut' if it found any. */
#include <glob.h>
#include <sect.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "hazard.h"

static bool uses_markers;
static sigjmp_buf recovered;
static char *past_the_end;
static volatile sig_atomic_t expects_fault;

static void do_nothing(void)
{
}

static void use_markers(void)
{
    uses_markers = true;
}

static void block_signals(void)
{
    use_markers();
    block_all_signals();
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    (void)context;
    CHECK(expects_fault && details->si_addr == past_the_end);
    siglongjmp(recovered, number);
}

static void handle_faults(void)
{
    use_markers();
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGBUS, &action, NULL) == 0);
}

static void ignore_faults(void)
{
    use_markers();
    handle_signal(SIGBUS, SIG_IGN, 0);
}

static const variant variants[] = {{"plain", do_nothing},      {"markers", use_markers},
                                   {"blocked", block_signals}, {"handler", handle_faults},
                                   {"ignored", ignore_faults}, {"fault", do_nothing}};

static void *work_in_phases(void *unused)
{
    for (int i = 0; i < 10; i++) {
        if (uses_markers) {
            sect_phase_begin(i % 2 ? "odd" : "even");
            sect_counter("round", i);
        }
        work(40);
        if (uses_markers)
            sect_phase_end();
    }
    return unused;
}

static void cut_files(off_t size)
{
    glob_t files;
    if (glob("rec/*.process", 0, NULL, &files))
        return;
    for (size_t i = 0; i < files.gl_pathc; i++)
        CHECK(truncate(files.gl_pathv[i], size) == 0);
    CHECK(creat("cut", 0600) >= 0);
}

static void fault_in_own_file(void)
{
    past_the_end = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
    expects_fault = true;
    if (!sigsetjmp(recovered, true))
        *(volatile char *)past_the_end = 1;
    puts("recovered from a fault of its own");
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    ROW_NAMED(variants, argv[1])->run();
    work_in_phases(NULL);
    pthread_t thread = start_thread(work_in_phases, NULL);
    cut_files(strtol(argv[2], NULL, 10));
    work_in_phases(NULL);
    join_thread(thread);

    pid_t child = fork();
    if (child == 0)
        exit(work_in_phases(NULL) != NULL);
    wait_for_success(child);
    puts("done");
    if (!strcmp(argv[1], "handler") || !strcmp(argv[1], "fault"))
        fault_in_own_file();
}
