/* The man pages, as man shows them. */
#include "session/settings.h"
#include "support/command.h"

#define SETUP                                                                                      \
    ". $SOURCE/tests/system/install/each_command.sh;"                                              \
    "export MANPATH=$BUILD/share/man MANWIDTH=80 LC_ALL=C.UTF-8;"

static void require_man(void)
{
    require_program("man");
    require_program("groff");
}

TestSuite(install_man_pages, .init = require_man);

/* Layout aside, a page must hold the words of --help, in their order. */
Test(install_man_pages, every_command_has_one_with_all_its_help_and_no_warning)
{
    outcome result = run_ok(SETUP "each_command sect | while read -r command; do echo $command;"
                                  "man --warnings=w ${command// /-} | tr -d ' \\n' > page || exit;"
                                  "$command --help | sed -E 's/^usage: //; /^Commands:/,/^$/s/^  "
                                  "[a-z-]+//; /^[A-Z][a-z]*:$/d' |"
                                  "tr -d ' ' | grep . > lines;"
                                  "while read -r line; do [[ $(< page) == *\"$line\"* ]] ||"
                                  "echo \"$command lacks $line\" >&2; done < lines; done");
    cr_assert_str_empty(result.err, "%s", result.err);
    assert_contains(result.out, "sect record\n");
    assert_contains(result.out, "sect mem what-if\n");
    run_ok(
        "cd $BUILD/bin; for program in *; do test -s ../share/man/man1/$program.1 || exit; done");
}

Test(install_man_pages, every_variable_and_marker_is_described)
{
    outcome variables = run_ok(SETUP "man --warnings=w libsect");
    cr_assert_str_empty(variables.err, "%s", variables.err);
    for (size_t i = 0; i < setting_count; i++)
        assert_contains(variables.out, setting_table[i].variable);

    outcome markers = run_ok(
        SETUP
        "for marker in $(grep -oE '\\b(sect_[a-z_]*[a-z]|SECT_PHASE)\\(' $SOURCE/include/sect.h |"
        "tr -d '(' | sort -u); do man --warnings=w 3 $marker | grep -F \"$marker(\" || exit; done");
    cr_assert_str_empty(markers.err, "%s", markers.err);
    assert_contains(markers.out, "void sect_counter(const char *name, double value);");
}

Test(install_man_pages, apropos_can_read_every_name_line)
{
    require_program("lexgrog");
    assert_contains(run_ok("cd $BUILD/share/man && lexgrog man[17]/* man3/sect.h.3").out,
                    "sect-record - run a program and sample it");
}
