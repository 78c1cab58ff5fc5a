#include "config.h"
#include "support/command.h"

#define EACH_COMMAND "for c in $(sect --help | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\).*/\\1/p')"

Test(command_line, every_command_has_help_with_an_example_and_a_version)
{
    outcome result =
        run_ok(EACH_COMMAND
               "; do [ $c = help ] && continue; echo $c;"
               "sect $c --help > help && sect help $c | cmp - help &&"
               "grep -q \"^usage: sect[ -]$c\" help && grep -q \"^  sect[ -]$c\" help &&"
               "! grep '.\\{101\\}' help >&2 &&"
               "[ \"$(sect $c --version | sed s/-$c//)\" = \"$(sect --version)\" ] || exit; done");
    assert_contains(result.out, "record\n");
    assert_contains(result.out, "events\n");
    cr_assert_str_empty(result.err);
    cr_assert_str_eq(run_ok("sect --version").out, "sect " SECT_VERSION "\n");
    assert_contains(run_ok("sect -h").out, "Examples:\n  sect record");
}

Test(command_line, near_misses_get_a_suggestion)
{
    assert_refused(run("sect recrod true"), 2, "did you mean 'record'?");
    assert_refused(run("sect doc"), 2, "did you mean 'doctor'?");
    assert_refused(run("sect --verison"), 2, "did you mean '--version'?");
    assert_refused(run("sect ./app"), 2, "did you mean 'sect record ./app'?");
    assert_refused(run("sect events --jsno=1"), 2, "'--jsno': did you mean '--json'?");
    assert_refused(run("sect xyzzy"), 2, "unknown command 'xyzzy': see 'sect --help'");
}

Test(command_line, wrong_usage_is_one_line_and_status_2)
{
    assert_refused(run("sect"), 2, "no command");
    assert_refused(run("sect events -Z"), 2, "unknown flag '-Z'");
    assert_refused(run("sect events --limit"), 2, "--limit needs a value");
    assert_refused(run("sect events --limit many"), 2, "--limit cannot be 'many'");
    assert_refused(run("sect events --json=no"), 2, "--json takes no value");
    assert_refused(run("sect events a b"), 2, "unexpected argument 'b'");
}

Test(command_line, errors_cannot_act_on_a_terminal)
{
    assert_refused(run("sect $'a\\n\\e[2J\\xff'"), 2, "a\\x0a\\x1b[2J\\xff");
}

Test(command_line, lost_output_is_an_error)
{
    assert_refused(run("sect --help > /dev/full"), 1, "No space left");
    assert_refused(run("sect events --help > /dev/full"), 1, "No space left");
    assert_refused(run("sect events --json > /dev/full"), 1, "cannot write the output");
    assert_refused(run("sect --version >&-"), 1, "cannot write the output");
}

Test(command_line, closed_pipe_ends_a_command_quietly)
{
    const char *closed_pipe = "exec 3> >(:); wait $!";
    outcome killed = run("%s; sect events >&3", closed_pipe);
    cr_assert_eq(killed.status, 141);
    cr_assert_str_empty(killed.err);
    cr_assert_str_empty(run_ok("trap '' PIPE; %s; sect events >&3", closed_pipe).err);
}
