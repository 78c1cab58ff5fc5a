/* Finding debug files, and refusing those of other builds. */
#include "subject.h"

#define LINKED(flags)                                                                              \
    "gcc -O2 -g " flags " " C_SAMPLE " -o app && cp app whole && " SPLIT_OFF_DEBUG_FILE            \
    " && objcopy --add-gnu-debuglink=app.debug app"
#define INTO_BUILD_ID_DIRECTORY                                                                    \
    "id=$(readelf -n app | sed -n 's/.*Build ID: //p') && mkdir -p store/.build-id/${id:0:2} && "  \
    "mv app.debug store/.build-id/${id:0:2}/${id:2}.debug"

static symbols *open_with_store(void)
{
    static const char *const directories[] = {"nowhere", "store"};
    return OPEN(.detail = SYMBOLS_LINES, .debug_directories = directories,
                .debug_directory_count = 2);
}

static void assert_found(const symbols_binary *app)
{
    symbols *all = open_with_store();
    subject_assert_agrees(symbols_add_binary(all, app), "whole", "addr2line");
    assert_no_notes(all);
}

static const char *notes_when_nameless(const symbols_binary *app)
{
    symbols *all = open_with_store();
    symbols_module *module = symbols_add_binary(all, app);
    assert_contains(subject_function(module, subject_address("whole", "main"))->name, "app+0x");
    return subject_notes(all);
}

Test(symbols_debug_search, follows_a_debug_link_with_or_without_a_build_id)
{
    for (int has_id = 0; has_id < 2; has_id++) {
        run_ok("rm -rf store .debug && " LINKED("-Wl,--build-id=%s"), has_id ? "sha1" : "none");
        assert_found(subject_describe("app"));
        run_ok("mkdir .debug && mv app.debug .debug");
        assert_found(subject_describe("app"));
        run_ok("mkdir -p store/$PWD && mv .debug/app.debug store/$PWD");
        assert_found(subject_describe("app"));
    }
}

Test(symbols_debug_search, a_debug_file_by_build_id_serves_even_when_the_binary_is_gone)
{
    run_ok("gcc -O2 -g -gz -Wl,--build-id " C_SAMPLE
           " -o app && cp app whole && " SPLIT_OFF_DEBUG_FILE " && " INTO_BUILD_ID_DIRECTORY);
    const symbols_binary *app = subject_describe("app");
    assert_found(app);
    run_ok("rm app");
    assert_found(app);
}

Test(symbols_debug_search, a_debug_file_of_another_build_is_refused)
{
    for (int has_id = 0; has_id < 2; has_id++) {
        const char *id = has_id ? "sha1" : "none";
        run_ok(LINKED("-Wl,--build-id=%s") " && gcc -O1 -g -Wl,--build-id=%s " C_SAMPLE
                                           " -o app.debug",
               id, id);
        assert_contains(notes_when_nameless(subject_describe("app")), "app.debug is ignored");
    }
}

Test(symbols_debug_search, a_missing_debug_file_is_named)
{
    run_ok(LINKED("") " && rm app.debug");
    assert_contains(notes_when_nameless(subject_describe("app")), "app.debug is missing");
}

Test(symbols_debug_search, a_moved_binary_is_found_in_a_debug_directory)
{
    run_ok("gcc -O2 -g -gsplit-dwarf " C_SAMPLE " -o app && cp app whole");
    const symbols_binary *app = subject_describe("app");
    run_ok("mkdir store && mv app *.dwo store");
    symbols *all = open_with_store();
    cr_assert_gt(
        symbols_find(symbols_add_binary(all, app), subject_address("whole", "twin"))->frame_count,
        1);
    assert_no_notes(all);
}

Test(symbols_debug_search, a_fifo_is_never_waited_for, .timeout = 60)
{
    run_ok(LINKED("") " && rm app.debug && mkfifo app.debug names");
    const symbols_binary *app = subject_describe("app");
    assert_contains(notes_when_nameless(app), "app.debug is missing");
    run_ok("rm app && mkfifo app");
    assert_contains(notes_when_nameless(app), "/app cannot be read");
    symbols *all = open_with_store();
    symbols_load_names(all, ".");
    assert_contains(subject_notes(all), "cannot read ./names");
}
