#include "support/command.h"

/* The program of the paper that the format comes from, in short. */
#define PROGRAM                                                                                    \
    "struct pair { double first; int rest[10]; } pairs[10];\n"                                     \
    "int scalar;\n"                                                                                \
    "void fill(struct pair *given) { given[1].rest[2] = pairs[3].rest[4]; }\n"                     \
    "int main(void) { struct pair mine[5]; scalar = 321; fill(mine);\n"                            \
    "  char *block = __builtin_malloc(96); block[9] = 1; __atomic_add_fetch(&scalar, 1, 0); }\n"

static void trace(const char *flags)
{
    require_tracer();
    run_ok("echo '" PROGRAM "' > app.c; gcc -g -O0 app.c -o app && sect trace -o out %s ./app",
           flags);
}

Test(variables_dump, a_line_has_kind_function_scope_frame_and_element)
{
    trace("");
    cr_assert_str_eq(run_ok("sect mem dump out | awk -F'\\t' '$3 ~ /^(main|fill)$/ && $7 !~ "
                            "/^\\(/' | cut -f 1,3-5,7 | head -9")
                         .out,
                     "S\tmain\tglobal\t-\tscalar\n"
                     "S\tfill\tstack\t0\tgiven\n"
                     "L\tfill\tstack\t0\tgiven\n"
                     "L\tfill\tglobal\t-\tpairs[3].rest[4]\n"
                     "S\tfill\tstack\t1\tmine[1].rest[2]\n"
                     "S\tmain\tstack\t0\tblock\n"
                     "L\tmain\tstack\t0\tblock\n"
                     "S\tmain\theap\t-\tapp.c:5 block[9]\n"
                     "M\tmain\tglobal\t-\tscalar\n");
    /* Its address ends as the linker's does. */
    run_ok("sect-mem dump out --variable scalar --limit 1 | cut -f 2 | grep -x \".*$(nm app | sed "
           "-n 's/.*\\(...\\) B scalar/\\1/p')\"");
    assert_contains(run_ok("sect-mem dump --variable app.c:5 --type 'app.c:5=struct pair'").out,
                    "\tapp.c:5 block[0].rest[0]\n");
}

Test(variables_dump, din_has_the_same_accesses_and_fetches_on_request)
{
    trace("--function main");
    run_ok("sect-mem dump out --instructions | awk '$1 == \"I\" { print 2, $2 } $1 ~ /[LM]/ { "
           "print 0, $2 } $1 ~ /[SM]/ { print 1, $2 }' > expected;"
           "sect-mem dump out --instructions --format din | cmp - expected && grep -q '^2 ' "
           "expected &&"
           "sect-mem dump out --format din | cmp - <(grep -v '^2 ' expected)");
    cr_assert_str_eq(run_ok("sect-mem dump out --limit 3 | wc -l").out, "3\n");
    cr_assert_str_empty(run("sect-mem dump out --instructions | head -1 >/dev/null").err);
}

Test(variables_dump, a_rebuilt_program_gives_a_warning_and_none_of_its_names)
{
    trace("--function main");
    outcome result = run_ok("mkdir old; mv app old; sed s/scalar/impostor/g app.c | gcc -g -xc - "
                            "-o app; sect-mem dump out");
    assert_contains(result.err,
                    "app has changed since it was recorded, so its variables have no names");
    assert_contains(result.out, "\t(app)\n");
    cr_assert(!strstr(result.out, "impostor") && !strstr(result.out, "scalar"));
    assert_contains(run_ok("sect-mem dump out --debug-dir old").out, "\tscalar\n");
}

Test(variables_dump, mistakes_are_refused)
{
    assert_refused(run("sect-mem dump"), 1, "no trace in the current directory");
    trace("--function main");
    assert_refused(run("sect-mem dump out --type pair"), 2, "FILE:LINE=TYPE");
    assert_refused(run("sect-mem dump out --type app.c:4=pair"), 1, "no block is from app.c:4");
    assert_refused(run("sect-mem dump out --type app.c:5=triple"), 1, "no type 'triple'");
    assert_refused(run("sect-mem dump out --variable scala"), 1, "no variable 'scala'");
    assert_refused(run("sect-mem dump out --process other"), 1, "no process 'other'");
    assert_refused(run("sect-mem dump app.c"), 1, "app.c");
}

Test(variables_dump, memory_does_not_grow_with_the_accesses)
{
    require_tracer();
    run_ok("sect trace -q -o t --function main $PROGRAMS/memory/patterns");
    long few = run_ok("sect-mem dump t --limit 20k >/dev/null").peak_kib;
    long many = run_ok("sect-mem dump t --limit 1M >/dev/null").peak_kib;
    /* The accesses alone would take 8 MB. */
    cr_assert_lt(many - few, 4 << 10, "%ld KiB, and then %ld", few, many);
}
