/* Holds the table of flags to the commands' help, both ways. */
#include "support/command.h"

/* Writes `help`, with a line "COMMAND<tab>FLAG" for each flag, letter and choice, such as
 * "mem report<tab>--by=field". */
static void list_help(void)
{
    run_ok(
        "walk() { local text=$(sect \"$@\" --help) command;"
        "  for command in $(sed -n '/^Commands/,/^$/s/^  \\([a-z-]*\\).*/\\1/p' <<<\"$text\"); do"
        "    [ $command = help ] || walk \"$@\" $command; done;"
        "  awk -v command=\"$*\" -f $SOURCE/tests/manual/help_flags.awk <<<\"$text\"; };"
        "walk | sort -u >help");
}

Test(manual, the_table_of_flags_is_that_of_the_help)
{
    list_help();
    run_ok("grep -qxF $'mem report\\t--by=field' help && grep -qxF $'record\\t-F' help");
    run_ok("cut -f 1 help | uniq >commands && awk -f $SOURCE/tests/manual/table_flags.awk commands "
           "$SOURCE/docs/reference/flags.md | sort >table");
    outcome lacking = run_ok("comm -23 help table"), stale = run_ok("comm -13 help table");
    cr_expect_str_empty(lacking.out, "docs/reference/flags.md lacks:\n%s", lacking.out);
    cr_expect_str_empty(stale.out, "it has twice, or no --help has:\n%s", stale.out);
}
