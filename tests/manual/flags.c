/* The reference pages and the commands' help must know the same flags. */
#include "support/command.h"

/* Writes the file `help`, with a line such as "--by mem report" for each flag of each command. */
static void list_flags_of_help(void)
{
    run_ok(
        "walk() { local text=$(sect \"$@\" --help) command;"
        "  for command in $(sed -n '/^Commands/,/^$/s/^  \\([a-z-]*\\).*/\\1/p' <<<\"$text\"); do"
        "    [ $command = help ] || walk \"$@\" $command; done;"
        "  sed -nE \"/^Flags:/,/^$/s/^  (-[A-Za-z],|   ) (--[a-z0-9-]+).*/\\2 $*/p\" <<<\"$text\"; "
        "};"
        "walk >help");
    run_ok("grep -qxe '--by mem report' help && grep -qxe '--frequency record' help");
}

Test(manual, every_flag_is_explained)
{
    list_flags_of_help();
    outcome lacking = run_ok("while read -r flag command; do"
                             "  grep -qE -e \"$flag([^a-z0-9-]|$)\" $SOURCE/docs/reference/*.md ||"
                             "    echo sect $command $flag; done <help");
    cr_assert_str_empty(lacking.out, "no page of docs/reference has:\n%s", lacking.out);
}

/* Only code that starts with a flag or with sect counts: `node --perf-basic-prof` does not. */
Test(manual, every_flag_that_is_explained_exists)
{
    list_flags_of_help();
    run_ok("cat $SOURCE/{README.md,docs/reference/*.md} | grep -oE '`(-|sect)[^`]*`' |"
           "grep -oE -e '--[a-z][a-z0-9-]*' | sort -u >explained && grep -qxe --by explained");
    outcome stale = run_ok("cut -d ' ' -f 1 help | sort -u | comm -13 - explained");
    cr_assert_str_empty(stale.out, "the manual has these, and no --help does:\n%s", stale.out);
}
