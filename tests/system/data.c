/* Time by data, against programs whose culprits are known. */
#include <math.h>

#include "base/macros.h"
#include "format/access.h"
#include "support/truth.h"

static void require_x86_64(void)
{
    if (!ACCESSES_ARE_FOUND)
        cr_skip_test("--data is recorded only on x86-64");
}

/* The recording holds the result of the same test as 'sect doctor' makes. */
static void require_trusted_samples(void)
{
    const char *report = run_ok("sect report rec --by data").out;
    if (strstr(report, "cannot be trusted") || strstr(report, "was not tested"))
        cr_skip_test("on this processor, samples do not land just after a slow access");
}

static void record_places(const char *launcher)
{
    require_x86_64();
    require_perf_events();
    run_ok("cp $PROGRAMS/truth/places .; SECT_FREQUENCY=4000 %s ./places", launcher);
    require_trusted_samples();
}

/* Each phase has one culprit, which takes nearly all of its time. */
static json_t *culprit_of(const char *phase)
{
    json_t *report = run_json("sect report rec --by data --phase %s --json", phase);
    return row_at(report, strcmp(string_of(row_at(report, 0), "name"), "(kernel)") == 0);
}

static void assert_culprit(const char *phase, const char *ending, const char *scope)
{
    json_t *row = culprit_of(phase);
    const char *name = string_of(row, "name");
    cr_assert(strlen(name) >= strlen(ending) &&
                  !strcmp(strchr(name, '\0') - strlen(ending), ending),
              "in '%s' it is %s, and not %s", phase, name, ending);
    cr_assert_str_eq(string_of(row, "scope"), scope);
}

static double share_of_rows_with(const json_t *report, const char *part)
{
    double share = 0;
    for (size_t i = 0; i < row_count(report); i++)
        if (strstr(string_of(row_at(report, i), "name"), part))
            share += number_of(row_at(report, i), "share");
    return share;
}

Test(data, known_culprits_get_their_timed_shares)
{
    static const char *const culprits[][2] = {{"chase", " nodes[].next"},
                                              {"structs", "particles[].neighbour"},
                                              {"tables", "big_table[]"},
                                              {"stores", " cells[]"},
                                              {"atomics", "counter"}};
    require_x86_64();
    require_perf_events();
    json_t *truth = truth_of("--data", "culprits 200");
    require_trusted_samples();
    json_t *report = truth_report("--by data");
    double total = 0, sum = 0, samples = number_of(report, "samples");
    for (size_t i = 0; i < COUNT_OF(culprits); i++)
        total += number_of(truth, culprits[i][0]);
    for (size_t i = 0; i < row_count(report); i++)
        sum += number_of(row_at(report, i), "self");
    assert_near(sum, number_of(truth_report(""), "total"), 1e-6, "the sum of the rows");
    double sampled =
        1 - share_of_rows_with(report, "(not sampled") - share_of_rows_with(report, "(kernel)");
    for (size_t i = 0; i < COUNT_OF(culprits); i++) {
        double share = number_of(truth, culprits[i][0]) / total;
        /* The rest of each loop may take three points. */
        assert_near(share_of_rows_with(report, culprits[i][1]) / sampled, share,
                    0.03 + 5 * sqrt(share * (1 - share) / samples), culprits[i][1]);
    }

    const char *text = run_ok("sect report rec --by data --phase chase").out;
    assert_contains(text, "cache hits included, and no count of misses");
    assert_contains(text, "To count the misses: sect trace --function chase -- ");
    assert_contains(text, "/culprits 200\n");
    assert_contains(run_ok("sect annotate rec chase").out, "% at accesses to culprits.c:");
    assert_contains(run_ok("sect annotate rec structs -d").out,
                    "% at accesses to particles[].neighbour");
    assert_contains(run_ok("sect annotate rec culprits.c --json").out, "\"big_table[]\"");
}

Test(data, each_kind_of_place_is_named_also_from_a_pack)
{
    record_places("sect record --data -q -o rec");
    run_ok("sect pack -q rec; rm places");
    assert_culprit("local", "ledger[].balance in main", "stack");
    assert_culprit("tls", "own_account.balance", "tls");
    assert_culprit("small", "account::balance", "type");
    assert_culprit("pool", " pool account::balance", "heap");
    assert_culprit("first", " first[].balance", "heap");
    assert_culprit("second", " second[].balance", "heap");
    assert_culprit("child", " second[].balance", "heap");
    assert_culprit("pages", "pages[].hits", "global");

    /* Of n samples' pairs, one in 16 repeats a page, with the error of a count. */
    json_t *pages = culprit_of("pages");
    double samples = number_of(pages, "samples"), repeats = samples * (samples - 1) / 2 / 16;
    cr_assert_eq(number_of(pages, "size"), 4 << 20);
    if (repeats > 50)
        assert_near(16 * 4096 / number_of(pages, "footprint"), 1, 5 / sqrt(repeats),
                    "the true footprint over the estimate");
}

Test(data, the_bare_preload_names_all_but_blocks)
{
    record_places("SECT_DATA=1 SECT_OUTPUT=rec LD_PRELOAD=$AGENT");
    assert_culprit("pages", "pages[].hits", "global");
    assert_culprit("first", "account::balance", "type");
    assert_contains(
        run_ok("sect record --data -q -o spaced ./places 'a b'; sect report spaced --by data").out,
        " -- ./places ARGUMENTS...\n");
}

/* The agent writes nothing but the final bytes, so the same holds however a process ends. */
Test(data, no_register_reaches_the_recording)
{
    require_x86_64();
    run_ok("sect record --data -F 10000 -q -o rec $PROGRAMS/truth/places");
    uint8_t number[MAX_NUMBER_BYTES];
    encode_number(number, 0x00005ec2e75ec2e7);
    const char *bytes = run_ok("cat rec/*.process | od -An -v -tx1 | tr -d '\\n'").out;
    char pattern[32];
    snprintf(pattern, sizeof pattern, " %02x %02x %02x %02x %02x", number[1], number[2], number[3],
             number[4], number[5]);
    cr_assert_not(strstr(bytes, pattern));
    cr_assert_not(strstr(bytes, " e7 c2 5e e7 c2 5e"));
    cr_assert_gt(number_of(truth_report("--by data --phase secret"), "samples"), 0);
}

Test(data, a_processor_that_fails_the_test_or_missed_it_is_named)
{
    require_x86_64();
    run_ok("sect record --data -q -o rec true; echo -n 40 >rec/landing");
    assert_contains(run_ok("sect report rec --by data").out, "where only 40% of a test's samples");
    assert_contains(run_ok("sect summary rec").err, "warning: time by data cannot be trusted");
    assert_contains(run_ok("rm rec/landing; sect report rec --by data").out, "was not tested");
    cr_assert(find_row(run_json("sect doctor --json"), "time-by-data"));
}

Test(data, what_cannot_work_is_refused)
{
    assert_refused(run("sect record -q -o plain true; sect report plain --by data"), 1,
                   "record again with --data");
    assert_refused(run("sect record --data --sections-only true"), 2,
                   ACCESSES_ARE_FOUND ? "leave out --data or --sections-only" : "only on x86-64");
    require_x86_64();
    assert_refused(run("sect record --data -e page-faults true"), 2, "samples of CPU time");
    assert_refused(run("sect record --data -q -o rec true; sect report rec --by data --cost wall"),
                   1, "leave out --cost");
}
