/* Real runtimes as hosts, through the hazards' harness: alone, and at 10 kHz under each source.
 * Their programs are in tests/hosts/. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "system/hazards/harness.h"

#define HOSTS "$SOURCE/tests/hosts/"

/* Runs a command under a profiled shell, which then writes the kernel's count of their CPU time. */
#define TIMED(command)                                                                             \
    "LC_ALL=C host bash -c '\"$@\"; status=$?; times >times; exit $status' - " command

typedef struct {
    const char *command; /* A TIMED one. */
    int status;
    const char *hot;     /* Part of the name of a function that is known to be hot, */
    double share;        /* and the least share of the time that it has, with its callees. */
    double whole_stacks; /* The least share of those. Code from a JIT has no unwind tables. */
} host;

static const host *current;

/* Five standard deviations of a share of the samples. */
static double margin(const trial *profiled, double share)
{
    return 5 * sqrt(share * (1 - share) / number_of(profiled->report, "samples"));
}

static void assert_counted_total(const trial *profiled)
{
    const char *sum = "tr ms '  ' <times | awk '{ s += 60 * ($1 + $3) + $2 + $4 } END { print s }'";
    double counted = strtod(run_ok("%s", sum).out, NULL);
    double total = number_of(profiled->report, "total");
    /* What the kernel spends on tearing a process down comes after our last count. */
    cr_expect(total > 0.85 * counted - 0.02 && total < counted + 0.02,
              "%s: a total of %.3f s, where the kernel counted %.3f s", profiled->source, total,
              counted);
}

static double largest_share(const json_t *report, const char *part_of_name)
{
    double largest = 0;
    for (size_t i = 0; i < row_count(report); i++)
        if (strstr(string_of(row_at(report, i), "name"), part_of_name))
            largest = fmax(largest, number_of(row_at(report, i), "total"));
    return largest / number_of(report, "total");
}

static void makes_sense(const trial *profiled)
{
    const json_t *report = profiled->report;
    const char *table = run("sect report rec --sort total --limit 15 2>&1").out;
    assert_counted_total(profiled);
    cr_expect_eq(number_of(report, "lost"), 0, "%s: samples were lost", profiled->source);

    double share = largest_share(report, current->hot);
    cr_expect(share > 0 && share >= current->share - margin(profiled, current->share),
              "%s: %s has %.2f of the time:\n%.800s", profiled->source, current->hot, share, table);
    cr_expect_lt(not_sampled_of(report) / number_of(report, "total"), 0.25, "%s:\n%.800s",
                 profiled->source, table);
    double whole = number_of(report, "whole_stacks");
    cr_expect_geq(whole, current->whole_stacks - margin(profiled, current->whole_stacks),
                  "%s: only %.2f of the stacks are whole", profiled->source, whole);
}

static void host_try(const host *subject)
{
    current = subject;
    hazard_try(&(hazard){subject->command, subject->status, .no_work = true, .check = makes_sense});
}

/* The run's first process also writes the report, while the runtime's threads are still there. */
static void try_as_first_process(const char *command, int status)
{
    hazard_try(&(hazard){command, status, .no_work = true});
}

/* Debian's, where a version manager's wrapper would come first on PATH. */
#define PYTHON "/usr/bin/python3"

Test(hosts, python_runs_threads_extensions_and_children)
{
    require_program(PYTHON);
    host_try(&(host){TIMED(PYTHON " " HOSTS "threads.py"), 3, "deflate", 0.4, 0.95});
}

#define NODE_PROGRAM                                                                               \
    " -e 'function orbits(limit) {"                                                                \
    "  let steps = 0;"                                                                             \
    "  for (let start = 1; start < limit; start++)"                                                \
    "    for (let n = start; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;"                      \
    "  return steps;"                                                                              \
    "}"                                                                                            \
    "for (let i = 0; i < 10; i++) console.log(orbits(80000));"                                     \
    "fs.writeFileSync(`pid`, `${process.pid}`);"                                                   \
    "console.log(child_process.execSync(`echo child`).toString());"                                \
    "new worker_threads.Worker(`process.exit(2)`, {eval: true}).on(`exit`, status =>"              \
    "  zlib.gzip(`text`, (error, packed) => process.exit(status + !error)))'"

Test(hosts, node_names_its_compiled_code_in_a_map)
{
    require_program("node");
    /* The map must be in /tmp, and the summary saves what it needs of it. */
    host_try(&(host){
        "(" TIMED("node --perf-basic-prof" NODE_PROGRAM) "); status=$?\n"
                                                         "rm /tmp/perf-$(<pid).map; exit $status",
        3, "orbits", 0.25, 0});
}

Test(hosts, node_ends_as_the_first_process)
{
    require_program("node");
    try_as_first_process("host node" NODE_PROGRAM, 3);
}

#define JAVA "java -XX:-UsePerfData -cp .. Threads"

static void build_java(void)
{
    require_program("javac");
    run_ok("javac -J-XX:TieredStopAtLevel=1 -d . " HOSTS "Threads.java");
}

Test(hosts, a_jvm_compiles_collects_and_takes_its_own_faults)
{
    build_java();
    host_try(&(host){TIMED(JAVA), 3, "deflate", 0.3, 0});
}

Test(hosts, a_jvm_ends_as_the_first_process)
{
    build_java();
    try_as_first_process("host " JAVA, 3);
}

Test(hosts, perl_matches_forks_and_dies_in_a_handler)
{
    require_program("perl");
    host_try(&(host){TIMED("perl " HOSTS "matches.pl"), 3, "Perl_regexec_flags", 0.4, 0.95});
}

Test(hosts, bash_runs_pipelines_subshells_and_traps)
{
    /* SIGPIPE ends `yes`. */
    current = &(host){.hot = "execute_command", .share = 0.5, .whole_stacks = 0.95};
    hazard_try(&(hazard){TIMED(HOSTS "jobs.sh"), 3, .no_work = true, .incomplete = true,
                         .check = makes_sense});
}

Test(hosts, git_commits_packs_and_clones)
{
    require_program("git");
    host_try(&(host){TIMED(HOSTS "history.sh"), 0, "deflate", 0.2, 0.95});
}

Test(hosts, fortran_shares_a_loop_by_openmp)
{
    require_program("gfortran");
    run_ok("gfortran -O2 -g -fopenmp " HOSTS "parallel.f90 -o parallel");
    host_try(
        &(host){"OMP_WAIT_POLICY=passive " TIMED("../parallel"), 3, "orbit_length", 0.8, 0.95});
}

static void build_rust(void)
{
    require_program("rustc");
    run_ok("rustc -O -g " HOSTS "threads.rs");
}

/* Newer runtimes put the thread's id in their messages, and bash does in its own. */
#define WITHOUT_IDS(command)                                                                       \
    "export RUST_BACKTRACE=0; { (" command ") 2>&1 | sed -E 's/ \\([0-9]+\\)//'; } 2>/dev/null"

Test(hosts, rust_runs_threads_and_panics)
{
    build_rust();
    host_try(&(host){WITHOUT_IDS(TIMED("../threads")), 101, "threads::orbits::length", 0.8, 0.95});
}

static void tells_of_overflow(const trial *profiled)
{
    assert_contains(profiled->result.out, "has overflowed its stack");
}

Test(hosts, rust_reports_its_stack_overflow)
{
    build_rust();
    hazard_try(&(hazard){WITHOUT_IDS("host ../threads overflow"), 128 + SIGABRT, .no_work = true,
                         .incomplete = true, .check = tells_of_overflow});
}

Test(hosts, go_calls_c_and_preempts_a_tight_loop)
{
    require_program("go");
    run_ok("GOCACHE=$PWD/cache GOPATH=$PWD/path GOPROXY=off go build " HOSTS "preempts.go");
    /* Go ends by a system call of its own, which the agent cannot see. */
    current = &(host){.hot = "orbit_lengths", .share = 0.3};
    hazard_try(&(hazard){TIMED("../preempts"), 3, .no_work = true, .incomplete = true,
                         .check = makes_sense});
}

Test(hosts, redis_forks_to_save_under_load)
{
    require_program("redis-check-rdb");
    host_try(&(host){TIMED(HOSTS "server.sh"), 0, "rdbSaveRio", 0.05, 0.95});
}
