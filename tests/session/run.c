#include "session/run.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/command.h"

TestSuite(run, .init = enter_scratch);

static run_identity identity;
static failure why;

static const char *default_path(const char *program)
{
    static char path[PATH_MAX];
    text out = TEXT_IN(path);
    run_add_default_path(&out, program, 42);
    return path;
}

Test(run, claim_makes_a_private_directory_with_a_version)
{
    cr_assert_eq(run_claim(&identity, "./out/", &why), RUN_CLAIMED);
    cr_assert_str_eq(identity.directory, run_ok("printf %%s \"$(pwd -P)/out\"").out);
    cr_assert_str_eq(run_ok("stat -c %%a out out/run; cat out/run").out,
                     "700\n600\nsect-recording 2\n");
}

Test(run, empty_directory_is_taken_once)
{
    run_ok("mkdir out");
    cr_assert_eq(run_claim(&identity, "out", &why), RUN_CLAIMED);
    cr_assert_eq(run_claim(&identity, "out", &why), RUN_OCCUPIED);
    assert_contains(why.text, "out already exists");
}

Test(run, files_links_and_full_directories_are_left_alone)
{
    run_ok("mkdir full empty; echo kept > file; touch full/.hidden;"
           "ln -s empty link; ln -s nowhere dangling");
    const char *before = run_ok("find . -printf '%%p %%s\n' | sort").out;
    const char *paths[] = {"file", "full", "link", "link/", "dangling", NULL};
    for (const char **path = paths; *path; path++)
        cr_assert_eq(run_claim(&identity, *path, &why), RUN_OCCUPIED, "%s", *path);
    cr_assert_str_eq(run_ok("find . -printf '%%p %%s\n' | sort").out, before);
}

Test(run, of_racing_claims_one_wins)
{
    enum { RACERS = 8 };
    for (int i = 0; i < RACERS; i++)
        if (fork() == 0)
            _exit(run_claim(&identity, "out", &why));
    int winners = 0, losers = 0;
    for (int status; wait(&status) > 0;) {
        winners += status == W_EXITCODE(RUN_CLAIMED, 0);
        losers += status == W_EXITCODE(RUN_OCCUPIED, 0);
    }
    cr_assert(winners == 1 && losers == RACERS - 1);
}

Test(run, failed_claim_says_why_and_leaves_nothing)
{
    cr_assert_eq(run_claim(&identity, "missing/out", &why), RUN_FAILED);
    assert_contains(why.text, "No such file or directory");

    struct rlimit original;
    getrlimit(RLIMIT_FSIZE, &original);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, original.rlim_max});
    run_claim_result result = run_claim(&identity, "out", &why);
    setrlimit(RLIMIT_FSIZE, &original);
    cr_assert_eq(result, RUN_FAILED);
    cr_assert_str_empty(run_ok("ls -A").out);
}

Test(run, overlong_path_is_refused_with_the_reason)
{
    char path[2 * PATH_MAX] = "";
    memset(path, 'x', sizeof path - 1);
    cr_assert_eq(run_claim(&identity, path, &why), RUN_FAILED);
    assert_contains(why.text, "too long");
}

Test(run, default_path_is_neither_a_flag_nor_hidden)
{
    cr_assert_str_eq(default_path("/usr/bin/python3.11"), "python3.11.42.sect");
    cr_assert_str_eq(default_path("-bash"), "bash.42.sect");
    cr_assert_str_eq(default_path("./.hidden"), "hidden.42.sect");
    cr_assert_str_eq(default_path(""), "program.42.sect");
}

Test(run, variable_carries_any_directory)
{
    const run_identity sent = {77, UINT64_MAX, "/a b:c/\n", 5, 6, -1, true, 3, 2, 9, false};
    char value[RUN_VALUE_SIZE];
    text out = TEXT_IN(value);
    run_add_value(&out, &sent);
    cr_assert(run_parse_value(value, &identity));
    cr_assert(identity.reporter == 77 && identity.output_hash == UINT64_MAX);
    cr_assert(identity.place == 5 && identity.mounts == 6 && identity.rank == -1 &&
              identity.is_job);
    cr_assert(identity.known_filters == 3 && identity.forbidden == 2);
    cr_assert_str_eq(identity.directory, sent.directory);

    const char *damaged[] = {
        "", "77", "77:ff", "77:ff:0:0:0:0:0:0:relative", "x:ff:0:0:0:0:0:0:/a", NULL};
    for (const char **bad = damaged; *bad; bad++)
        cr_assert_not(run_parse_value(*bad, &identity), "%s", *bad);
}

Test(run, empty_output_hashes_as_none)
{
    cr_assert_eq(run_hash_output(""), run_hash_output(NULL));
    cr_assert_neq(run_hash_output("a"), run_hash_output(NULL));
    cr_assert_neq(run_hash_output("a"), run_hash_output("b"));
}
