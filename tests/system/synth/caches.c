/* Emitted loads under Cachegrind, which shares no code with the meter that fitted them. */
#include <math.h>

#include "support/cachegrind.h"
#include "support/truth.h"
#include "synth/runtime/generators.h"

#define PHASES "$PROGRAMS/synth/secret_phases"
#define USUAL "32768,8,64", "32768,8,64", "1048576,16,64"

TestSuite(synth_caches, .init = require_tracer);

enum { RATES = 5 };
static const char *const columns[RATES] = {"^Dr", "^Dw", "^D1m", "^I1m", "Lm"};

typedef struct {
    double instructions, rates[RATES];
} counts;

static counts count(const char *i1, const char *d1, const char *ll, const char *command)
{
    cachegrind_run(i1, d1, ll, command);
    counts taken = {.instructions = cachegrind_total("^Ir")};
    for (int i = 0; i < RATES; i++)
        taken.rates[i] = 1000 * cachegrind_total(columns[i]) / taken.instructions;
    return taken;
}

static void compile(const char *compiler)
{
    require_program(compiler);
    run_ok("sect-synth emit model.json -o load.c && "
           "%s -O2 -Wall -Wextra -Werror -pthread load.c -o load",
           compiler);
}

static void assert_imitated(const char *i1, const char *d1, const char *ll, const char *command,
                            const char *compiler)
{
    counts original = count(i1, d1, ll, command);
    run_ok("sect trace -q -o t -- %s && sect-synth fit t --no-cases --i1 %s --d1 %s --ll %s",
           command, i1, d1, ll);
    compile(compiler);
    counts replay = count(i1, d1, ll, "./load");
    assert_near(replay.instructions, original.instructions, original.instructions / 50, "Ir");
    for (int i = 0; i < RATES; i++)
        assert_near(replay.rates[i], original.rates[i], fmax(original.rates[i] / 50, 0.05),
                    columns[i]);
}

Test(synth_caches, five_rates_of_sqlite3_are_met_at_once_under_gcc)
{
    require_program("sqlite3");
    assert_imitated(
        USUAL,
        "sqlite3 :memory: 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM "
        "n WHERE i < 6000) SELECT count(DISTINCT printf(\"%d\", i * i % 9973)) FROM n'",
        "gcc");
}

Test(synth_caches, so_are_those_of_bzip2_in_odd_caches_under_clang)
{
    require_program("bzip2");
    run_ok("seq 12000 > numbers");
    assert_imitated("4096,2,32", "12288,3,32", "196608,6,128", "bzip2 -c numbers > out", "clang");
}

/* The player's own accesses would be most of these. */
Test(synth_caches, so_are_those_of_a_walk_that_hardly_writes)
{
    run_ok("echo 'volatile char cells[512][512]; int main(void) { for (int i = 0; i < 6000000; "
           "i++) cells[i %% 512][i / 512 %% 512]; }' | cc -O1 -x c - -o columns");
    assert_imitated(USUAL, "./columns", "gcc");
}

Test(synth_caches, a_trace_of_the_load_follows_the_original_and_a_static_one_does_not)
{
    run_ok("sect trace -q -o t " PHASES " && sect-synth fit t --no-cases --ll 1M,16,64");
    compile("cc");
    json_t *all = json_object_get(
        run_json(
            "sect trace -q -o replay ./load && sect-synth compare t replay --ll 1M,16,64 --json"),
        "metrics");
    for (const char *const *name = (const char *[]){"d1_mpki", "ll_mpki", NULL}; *name; name++) {
        cr_assert_geq(number_of(json_object_get(all, *name), "pearson"), 0.99);
        cr_assert_leq(number_of(json_object_get(all, *name), "mean_error"), 0.03);
    }
    all = run_json("sect-synth fit t --no-cases --ll 1M,16,64 --static > /dev/null && "
                   "sect-synth compare t model.json --ll 1M,16,64 --json");
    json_t *even = json_object_get(json_object_get(all, "metrics"), "ll_mpki");
    cr_assert(json_is_null(json_object_get(even, "pearson")));
    cr_assert_gt(number_of(even, "mean_error"), 1);
}

Test(synth_caches, slices_follow_marked_phases_and_no_name_is_kept)
{
    json_t *fitted = run_json("sect trace -q -o t " PHASES
                              " && sect-synth fit t --no-cases --slice phases --json");
    cr_assert_eq(number_of(fitted, "slices"), 3);
    run_ok("sect-synth emit model.json -o load.c && ! grep -i secret model.json load.c");
}

/* The differences between two lengths leave out the start and the player. */
Test(synth_caches, each_generator_does_what_its_table_says)
{
    enum { STEPS = 40000 };
    for (int id = 0; id < SYSTEM; id++) {
        const generator *which = &generators[id];
        int steps = area_is_code(which->area) ? STEPS / 8 : STEPS;
        run_ok("echo '{\"format\": \"sect load model\", \"version\": 1, \"caches\": {\"i1\": "
               "\"8K,8,64\", \"d1\": \"8K,8,64\", \"ll\": \"128K,16,64\"}, \"slices\": "
               "[{\"instructions\": 1, "
               "\"work\": {\"%s\": %d}}]}' > %d.json && sect-synth emit %d.json -o load.c && "
               "sed -n '/^static const load_slice/,/^}/{/threads/p}' load.c >> slices",
               which->name, steps, id, id);
    }
    run_ok("sed -i -e '/^static const load_slice/r slices' -e '/^    {.threads/d' load.c && "
           "cc -O2 -pthread load.c -o load && valgrind --tool=callgrind --cache-sim=yes "
           "--I1=8192,8,64 --D1=8192,8,64 --LL=131072,16,64 --zero-before=play_slice "
           "--dump-after=play_slice --callgrind-out-file=slice ./load");
    for (int id = 0; id < SYSTEM; id++) {
        const generator *which = &generators[id];
        bool is_code = area_is_code(which->area);
        double steps = is_code ? STEPS / 8 : STEPS;
        bool is_far = which->area == AREA_MEMORY || which->area == AREA_CODE_MEMORY;
        double lines = is_code ? CODE_PAGE / CODE_LINE : which->area > AREA_L1 ? AREA_PARTS : 0;
        run_ok("cp slice.%d counts", id + 1);
        const double expected[] = {which->reads, which->writes, is_code ? 0 : lines,
                                   is_code ? lines : 0, is_far ? lines : 0};
        assert_near(cachegrind_total("^Ir") / steps, which->instructions,
                    which->instructions / 50.0, which->name);
        for (int i = 0; i < RATES; i++)
            assert_near(cachegrind_total(columns[i]) / steps, expected[i], is_code ? 0.2 : 0.03,
                        which->name);
    }
}
