/* Completion, by pressing Tab in each shell. */
#include <stdio.h>

#include "base/macros.h"
#include "support/command.h"

#define PRESS_TAB "$SOURCE/tests/system/install/press_tab.sh "

static const struct {
    const char *typed, *completed;
} cases[] = {
    {"sect ann", "sect annotate"},
    {"sect --vers", "sect --version"},
    {"sect help doc", "sect help doctor"},
    {"sect summ", "sect summ"},
    {"sect nonsense --js", "sect nonsense --js"},
    {"sect mem wha", "sect mem what-if"},
    {"sect-paths lon", "sect-paths longest"},
    {"sect report --by thr", "sect report --by thread"},
    {"sect report --json --tree=bot", "sect report --json --tree=bottom-up"},
    {"sect mem report --by fie", "sect mem report --by field"},
    {"sect report --thread NA", "sect report --thread NA"},
    {"sect report -n 5 my", "sect report -n 5 my run.sect"},
    {"sect export -o my_", "sect export -o my_notes.txt"},
    {"sect paths hot my_", "sect paths hot my_notes.txt"},
    {"sect record -e page-f", "sect record -e page-faults"},
    {"sect record -e cycles:u --pau", "sect record -e cycles:u --paused"},
    {"sect record -F 99 -- sha512s", "sect record -F 99 -- sha512sum"},
    {"sect record ./app my_", "sect record ./app my_notes.txt"},
    {"sect record ./app --pau", "sect record ./app --pau"},
};

static void assert_cases_complete(const char *shell)
{
    require_program("script");
    run_ok("mkdir 'my run.sect'; touch my_notes.txt");
    FILE *typed = fopen("typed", "w"), *expected = fopen("expected", "w");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fprintf(typed, "%s\n", cases[i].typed);
        fprintf(expected, "%s\n", cases[i].completed);
    }
    fclose(typed);
    fclose(expected);
    run_ok(PRESS_TAB "%s < typed | sed 's|/$||' | diff expected - >&2", shell);
}

/* Each flag is tried in the first command that has it, without its last letter, if that is enough.
 */
static void assert_flags_complete(const char *shell)
{
    run_ok(". $SOURCE/tests/system/install/each_command.sh; declare -A seen;"
           "each_command sect | while read -r command; do flags=$(flags_of $command);"
           "for flag in $flags; do [[ ${seen[$flag]} || $flags == *${flag%%?}*${flag%%?}* ]] ||"
           "{ seen[$flag]=1; echo $command $flag; }; done; done > expected");
    run_ok("test $(wc -l < expected) -gt 60 &&"
           "sed 's/.$//' expected | " PRESS_TAB "%s | sed 's/=$//' | diff expected - >&2",
           shell);
}

Test(install_completion, works_in_bash)
{
    if (run("test -e /usr/share/bash-completion/bash_completion").status)
        cr_skip_test("bash-completion is not installed");
    assert_cases_complete("bash");
}

Test(install_completion, works_in_bash_alone_for_every_flag)
{
    assert_cases_complete("plain-bash");
    assert_flags_complete("plain-bash");
}

Test(install_completion, works_in_zsh_for_every_flag)
{
    require_program("zsh");
    assert_cases_complete("zsh");
    assert_flags_complete("zsh");
}
