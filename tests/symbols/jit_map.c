/* Each test writes the map of its own process. */
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "subject.h"

static char path[64];
static struct utsname machine;
static symbols_process self;

static void describe_self(void)
{
    uname(&machine);
    self = (symbols_process){machine.nodename, getpid(), (uint64_t)(time(NULL) - 1) * NS_PER_SECOND,
                             "node"};
    snprintf(path, sizeof path, "/tmp/perf-%d.map", self.pid);
}

static void remove_map(void)
{
    unlink(path);
}

TestSuite(symbols_jit_map, .init = describe_self, .fini = remove_map);

static void write_map(const char *content)
{
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(content, file) >= 0 && !fclose(file));
}

Test(symbols_jit_map, later_entries_win_and_are_saved_so)
{
    write_map("1080 10 old\n1000 100 LazyCompile:*outer app.js:1\n1040 10 inner\n");
    enter_scratch();
    for (int is_saved = 0; is_saved < 2; is_saved++) {
        symbols *all = OPEN(0);
        symbols_load_names(all, ".");
        symbols_module *module = symbols_add_process(all, &self);
        assert_named(module, 0x104f, "inner");
        assert_named(module, 0x1050, "LazyCompile:*outer app.js:1");
        assert_named(module, 0x1080, "LazyCompile:*outer app.js:1");
        assert_named(module, 0x1100, "(JIT code that its map lacks)");
        assert_no_notes(all);
        failure why;
        cr_assert(symbols_save_names(all, ".", &why));
        write_map("1000 100 of a later process with this pid\n");
    }
}

Test(symbols_jit_map, code_with_no_map_is_one_function_until_a_map_grows_to_name_it)
{
    symbols *all = OPEN(0);
    symbols_module *module = symbols_add_process(all, &self);
    cr_assert_eq(subject_function(module, 0x1000), subject_function(module, 0x2000));
    cr_assert_not(symbols_reread_jit_maps(all));
    write_map("1000 10 first\n2000 10 sec");
    cr_assert(symbols_reread_jit_maps(all));
    assert_named(module, 0x1000, "first");
    write_map("1000 10 first\n2000 10 second\n");
    cr_assert(symbols_reread_jit_maps(all));
    assert_named(module, 0x2000, "second");
    cr_assert_not(symbols_reread_jit_maps(all));
    assert_no_notes(all);
}

Test(symbols_jit_map, ordinary_variations_of_the_text_read_alike)
{
    const char *spellings[] = {
        "\357\273\2771a00 10 one\r\n2a00 10 two words\r\n",
        "\n0x1A00 0X10 one\n \n\n  0x00002a00\t10\ttwo words  ",
        "1a00 10 one\r2a00 10 two words\r",
        "1a00 10 one\n2a00 10 two words\n1a00 1",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        write_map(spellings[i]);
        symbols *all = OPEN(0);
        assert_named(symbols_add_process(all, &self), 0x1a00, "one");
        assert_named(symbols_add_process(all, &self), 0x2a0f, "two words");
        assert_no_notes(all);
    }
}

Test(symbols_jit_map, a_bad_line_is_skipped_with_a_warning)
{
    write_map("1000 10 good\r\n1000 -1 bad\r\n1000 11111111111111111 long\r\n");
    symbols *all = OPEN(0);
    assert_named(symbols_add_process(all, &self), 0x1000, "good");
    assert_contains(subject_notes(all), "line 2 is not 'START SIZE NAME'");
}

static const char *notes_when_ignored(void)
{
    symbols *all = OPEN(0);
    assert_named(symbols_add_process(all, &self), 0x1000,
                 "(JIT code: names need node --perf-basic-prof)");
    return subject_notes(all);
}

Test(symbols_jit_map, a_map_from_before_the_process_is_ignored)
{
    write_map("1000 10 stale\n");
    run_ok("touch -d '1 minute ago' %s", path);
    assert_contains(notes_when_ignored(), "older than the process");
}

Test(symbols_jit_map, a_process_of_another_host_has_no_map_here)
{
    write_map("1000 10 local\n");
    self.host = "some-other-host";
    cr_assert_str_empty(notes_when_ignored());
}

Test(symbols_jit_map, another_users_map_is_ignored)
{
    write_map("1000 10 planted\n");
    if (chown(path, 65534, 65534) != 0 || geteuid() == 65534)
        cr_skip_test("only root can give a file to another user");
    assert_contains(notes_when_ignored(), "belongs to another user");
}

Test(symbols_jit_map, a_link_or_a_fifo_is_ignored, .timeout = 60)
{
    run_ok("echo 1000 10 linked > map && ln -s $PWD/map %s", path);
    assert_contains(notes_when_ignored(), "is ignored");
    run_ok("rm %s && mkfifo %s", path, path);
    assert_contains(notes_when_ignored(), "is ignored");
}
