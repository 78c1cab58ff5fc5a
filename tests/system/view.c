/* The command's files, messages and refusals. tests/explorer tests the page itself. */
#include "support/command.h"

static void record(void)
{
    run_ok("sect record -q -o a.sect -- true");
}

Test(view, the_page_goes_beside_the_newest_recording)
{
    record();
    outcome result = run_ok("sect view");
    assert_contains(result.err, "reading a.sect");
    assert_contains(result.err, "wrote a.html");
    cr_assert_str_empty(run_ok("sect view a.sect/ -o - | cmp - a.html").err);
    run_ok("cp -r a.sect b.sect && sect view a.sect b.sect/ && test -s b-vs-a.html");
}

Test(view, only_a_page_is_replaced_and_only_by_a_whole_one)
{
    record();
    run_ok("echo notes >notes.html && sect view a.sect -o page.html && cp page.html copy");
    assert_refused(run("sect view a.sect -o notes.html"), 1, "notes.html");
    assert_refused(run("sect view a.sect missing.sect -o page.html"), 1, "missing.sect");
    run_ok("cmp page.html copy && sect view a.sect -o page.html");
    cr_assert_str_eq(run_ok("cat notes.html; ls").out,
                     "notes\na.sect\ncopy\nnotes.html\npage.html\n");
}

Test(view, wrong_requests_are_refused)
{
    assert_refused(run("sect view"), 1, "recording");
    record();
    assert_refused(run("sect view a.sect -o ''"), 2, "-o");
    assert_refused(run("sect view a.sect -o no/page.html"), 1, "no/page.html");
    assert_refused(run("sect view a.sect --source-map x"), 2, "OLD=NEW");
    assert_refused(run("sect view a.sect{,,,,,,,,}"), 2, "a.sect");
    run_ok("sect record -q --sections-only -o b.sect -- true");
    assert_refused(run("sect view b.sect"), 1, "--sections-only");
}

Test(view, a_browser_starts_only_for_a_person_at_a_desktop)
{
    record();
    run_ok("mkfifo opened && printf '#!/bin/sh\\necho $1 >opened' >browser && chmod +x browser");
    outcome result = run_ok("export BROWSER=absent:$PWD/browser DISPLAY=:0 WAYLAND_DISPLAY=\n"
                            "at_terminal() { script -qec \"$1\" /dev/null >/dev/null; }\n"
                            "for name in piped bare unasked named wanted; do\n"
                            "    cp -r a.sect $name.sect\n"
                            "done\n"
                            "exec 3<>opened\n"
                            "sect view piped.sect\n"
                            "at_terminal 'DISPLAY= sect view bare.sect'\n"
                            "at_terminal 'sect view unasked.sect --no-open'\n"
                            "at_terminal 'sect view named.sect -o named.html'\n"
                            "at_terminal 'sect view wanted.sect'\n"
                            "read -r page <&3 && basename $page");
    cr_assert_str_eq(result.out, "wanted.html\n");
}
