/* The shapes of trees in text: of calls, of processes and of phases. */
#include "support/command.h"
#include "support/report.h"
#include "support/synthetic.h"

/* The last column of a report's rows. */
static const char *labels_of(const char *flags, const char *heading)
{
    return run_ok("sect report %s | LC_ALL=C.UTF-8 bash -c 'while IFS= read -r line; do"
                  " [ -z \"$line\" ] && [ -n \"$at\" ] && break; [ -n \"$at\" ] && echo "
                  "\"${line:$at}\";"
                  " [[ $line == *\"  %s\"* ]] && before=${line%%%%%s*} && at=${#before}; done; :'",
                  flags, heading, heading)
        .out;
}

Test(trees, start_at_main_and_at_the_function_of_a_thread)
{
    run_ok("sect record -q -o run.sect $PROGRAMS/own/templates");
    const char *tree = labels_of("--tree top-down --min-share 15%", "Function, and");
    cr_assert(strncmp(tree, "main\n", 5) == 0, "%s", tree);
    cr_assert(strstr(tree, "\n└ count_senders(…)\n") || strstr(tree, "\ncount_senders(…)\n"), "%s",
              tree);
    cr_assert(!strstr(tree, "_start") && !strstr(tree, "std::thread"), "%s", tree);
    /* A stray sample before or after main() keeps the runtime's frames. */
    tree = labels_of("--tree bottom-up --function main -n 0", "Function, and");
    cr_assert(strstr(tree, "main\n") && !strstr(tree, "__libc_start"), "%s", tree);
    json_t *whole = run_json("sect report --tree top-down --json");
    cr_assert_str_eq(string_of(row_at(whole, 0), "name"), "_start");
}

Test(trees, collapse_recursion_and_hide_on_request)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 1);
    synthetic_thread(app, 1, "app");
    synthetic_run(app,
                  (synthetic_samples){.stack = "main;parse;parse;load;parse;sum", .count = 60});
    synthetic_run(app, (synthetic_samples){.stack = "main;parse;sum", .count = 10});
    synthetic_run(app, (synthetic_samples){.stack = "main;parse;load", .count = 30});
    synthetic_end(app, ENDING_EXIT);
    cr_expect_str_eq(labels_of("--tree top-down --collapse-recursion", "Function, and"),
                     "main\n└ parse\n  ├ sum\n  └ load\n");
    json_t *tree = run_json("sect report --tree top-down --collapse-recursion --json");
    cr_expect_float_eq(share_of(tree, "sum", "total"), 0.7, 1e-9);
    cr_expect_str_eq(run_ok("sect export --format folded --hide 'parse|sum'").out,
                     "main 10000000\nmain;load 90000000\n");
    assert_refused(run("sect report --collapse-recursion"), 2, "add --tree");
}

static void add_process(int pid, int parent, const char *program, const char *command, unsigned ms)
{
    synthetic_process *one = synthetic_begin("run.sect", program, pid);
    process_header *header = synthetic_header(one);
    header->parent_pid = parent;
    header->start_ns += pid;
    header->start_wall_ns += pid;
    snprintf(header->command, sizeof header->command, "%s", command);
    synthetic_thread(one, pid, program);
    synthetic_run(one, (synthetic_samples){.stack = "main", .count = ms});
    synthetic_end(one, ENDING_EXIT);
}

Test(trees, tell_the_compilers_of_a_build_apart)
{
    add_process(10, 1, "make", "make -j", 1);
    add_process(11, 10, "cc", "cc -c src/lex.c -o lex.o", 2);
    add_process(12, 11, "cc1", "cc1 -quiet src/lex.c -dumpbase lex.c -o /tmp/ccA1b2C3.s", 30);
    add_process(13, 10, "cc", "cc -c src/parse.c -o parse.o", 3);
    add_process(14, 13, "cc1", "cc1 -quiet src/parse.c -dumpbase parse.c -o /tmp/ccD4e5F6.s", 64);
    cr_expect_str_eq(labels_of("--by process -n 2", "Process"),
                     "cc1 src/parse.c\ncc1 src/lex.c\n\n");
    cr_expect_str_eq(labels_of("--by process --tree top-down", "Process"),
                     "make\n├ cc src/parse.c\n│ └ cc1 src/parse.c\n"
                     "└ cc src/lex.c\n  └ cc1 src/lex.c\n");
    json_t *tree = run_json("sect report --by process --tree top-down --json");
    cr_expect_float_eq(number_of(row_at(tree, 1), "total"), 0.067, 1e-9);
    cr_expect_eq(number_of(row_at(tree, 2), "depth"), 2);
}

Test(trees, keep_a_parent_phase_with_its_children)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 1);
    synthetic_thread(app, 1, "app");
    unsigned load = synthetic_phase(app, "load", 0);
    unsigned phases[] = {synthetic_phase(app, "read", load), synthetic_phase(app, "parse", load),
                         synthetic_phase(app, "solve", 0)};
    unsigned counts[] = {10, 50, 40};
    for (int i = 0; i < 3; i++)
        synthetic_run(app, (synthetic_samples){.stack = "main", counts[i], .phase = phases[i]});
    synthetic_end(app, ENDING_EXIT);
    cr_expect_str_eq(labels_of("--by phase", "Phase"), "load\nload/parse\nload/read\nsolve\n");
    cr_expect_str_eq(labels_of("--by phase -n 3", "Phase"), "load\nload/parse\nsolve\n\n");
    cr_expect_str_eq(string_of(row_at(run_json("sect report --by phase --json"), 0), "name"),
                     "load/parse");
}
