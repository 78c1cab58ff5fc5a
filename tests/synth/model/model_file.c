#include "synth/model/model_file.h"

#include "base/macros.h"
#include <math.h>

#include "support/command.h"

#define HEAD "{\"format\": \"sect load model\",\n\"version\": 1,\n"
/* The slices start on line 4. */
#define MODEL(slices) HEAD "\"slices\": [\n" slices "]}"

static load_model model;
static failure why;

static void release(void)
{
    model_free(&model);
}

TestSuite(model_file, .fini = release);

static bool parse(const char *text)
{
    return model_file_parse(&model, "m.json", text, strlen(text), &why);
}

static void read_fixture(void)
{
    run_ok("cp $SOURCE/tests/fixtures/load-1.json .");
    cr_assert(model_file_read(&model, "load-1.json", &why), "%s", why.text);
}

Test(model_file, version_1_opens_whole)
{
    read_fixture();
    cr_assert(model.source == SOURCE_RECORDING && model.meter == METER_PMU);
    cr_assert(model.caches.i1.size == 32768 && model.caches.d1.ways == 12);
    cr_assert(model.caches.ll.size == 8 << 20 && model.caches.policy == CACHE_FIFO);
    cr_assert_eq(model.slices.count, 2);
    const model_slice *first = model.slices.items, *second = first + 1;
    const double targets[METRIC_COUNT] = {
        [METRIC_CPU] = 1.5,       [METRIC_SYSTEM] = 0.25,    [METRIC_FAULTS] = 1200,
        [METRIC_RSS] = 32 << 20,  [METRIC_IPC] = 1.25,       [METRIC_READS] = 250,
        [METRIC_WRITES] = 100,    [METRIC_D1] = 12.5,        [METRIC_I1] = 1.5,
        [METRIC_LL] = 0.75,       [METRIC_BRANCH] = 4,       [METRIC_D1_WRITE] = 2.5,
        [METRIC_LL_WRITE] = 0.25, [METRIC_LL_FETCH] = 0.125, [METRIC_LL_ACCESSES] = 14};
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        cr_assert(targets[id] ? first->targets.of[id] == targets[id] : isnan(first->targets.of[id]),
                  "%s", metrics[id].name);
    for (generator_id id = DEPENDENT; id <= FAULTS; id++)
        cr_assert_eq(first->steps[id], id + 1);
    cr_assert(first->seconds == 0.1 && first->threads == 2);
    cr_assert(first->sleep == 0.05 && first->memory == 30 << 20);
    cr_assert(first->background.of[METRIC_IPC] == 2 && first->background_share == 0.4);
    cr_assert_eq(metrics_present(&second->targets), 1 << METRIC_CPU);
    cr_assert_eq(metrics_present(&second->background), 0);
}

Test(model_file, what_is_read_is_written_the_same)
{
    read_fixture();
    cr_assert(model_file_write(&model, "again.json", &why), "%s", why.text);
    run_ok("cmp load-1.json again.json");
    cr_assert(model_file_is_at("again.json"));
}

Test(model_file, the_largest_counts_stay_exact)
{
    enter_scratch();
    cr_assert(parse(MODEL("{\"instructions\": 9007199254740991,"
                          "\"work\": {\"branch\": 9007199254740991}}")));
    cr_assert(model_file_write(&model, "m.json", &why));
    model_free(&model);
    cr_assert(model_file_read(&model, "m.json", &why), "%s", why.text);
    cr_assert_eq(model.slices.items->instructions, (1ULL << 53) - 1);
    cr_assert_eq(model.slices.items->steps[BRANCH], (1ULL << 53) - 1);
}

Test(model_file, only_a_model_is_replaced)
{
    read_fixture();
    run_ok("echo '{\"slices\": 3}' > other.json; echo time,cpu > targets.csv");
    cr_assert(model_file_may_write("load-1.json", &why) && model_file_may_write("new.json", &why));
    cr_assert_not(model_file_may_write("other.json", &why));
    cr_assert_str_eq(run_ok("ls").out, "load-1.json\nother.json\ntargets.csv\n");
    cr_assert(model_file_write(&model, "load-1.json", &why));
    cr_assert_not(model_file_write(&model, "other.json", &why));
    cr_assert_str_eq(run_ok("cat other.json").out, "{\"slices\": 3}\n");
    cr_assert_not(model_file_is_at("targets.csv") || model_file_is_at("other.json") ||
                  model_file_is_at("."));
}

Test(model_file, a_person_may_type_units_and_leave_out_defaults)
{
    cr_assert(parse("\xef\xbb\xbf" MODEL("{\"seconds\": \"100ms\",\r\n\"targets\": "
                                         "{\"cpu\": \"250%\", \"rss\": \"1.5 G\"}}")),
              "%s", why.text);
    const model_slice *slice = model.slices.items;
    cr_assert(slice->seconds == 0.1 && slice->threads == 3);
    cr_assert(slice->targets.of[METRIC_CPU] == 2.5 && slice->targets.of[METRIC_RSS] == 3 << 29);
    cr_assert_gt(model.caches.ll.size, 0);
}

static void assert_refused_at(const char *text, const char *place, const char *cause)
{
    cr_assert_not(parse(text), "accepted, instead of '%s'", cause);
    assert_contains(why.text, place);
    assert_contains(why.text, cause);
    cr_assert(!strpbrk(why.text, "\n\033") && !model.slices.count);
}

Test(model_file, every_error_says_where_it_is)
{
    static const struct {
        const char *text;
        const char *place;
        const char *cause;
    } cases[] = {
        {"", "line 1:", "not a load model"},
        {"{\"a\": 1}", "format:", "not a load model"},
        {"{\"format\": \"sect load model\",\n\"new\": 1,\n\"version\": 2}",
         "version:", "upgrade sect"},
        {"{\"format\": \"sect load model\"}", "version:", "\"version\": 1"},
        {HEAD "\"generators\": 99}", "generators:", "sect-synth fit"},
        {HEAD "\"meter\": \"o\"}", "meter:", "pmu|model|os"},
        {HEAD "\"caches\": {\n\"d1\": \"32K,8,63\"}}", "caches.d1:", "power of two"},
        {MODEL(""), "slices:", "no slices"},
        {MODEL("{\"seconds\": 1},\n7"), "slices[1]:", "expected an object"},
        {MODEL("{\"seconds\": 1}\n{\"seconds\": 1}"), "line 5:", "commas"},
        {MODEL("{\"seconds\": 1,\n\"seconds\": 2}"), "line 5:", "duplicate"},
        {MODEL("{\"seconds\": 1,\r\n\r\n\"tragets\": {}}"),
         "slices[0]:", "did you mean \"targets\"?"},
        {MODEL("{\"seconds\": \"],\\\"{\",\n\"\\u001b\\n\": 1}"),
         "slices[0]:", "use one of seconds, "},
        {MODEL("{\"work\": {\"sleep\": 1, \"branch\": 2},\n\"seconds\": -1}"),
         "slices[0].seconds:", "is -1: give"},
        {MODEL("{\"seconds\": 1e999}"), "line 4:", "smaller"},
        {MODEL("{\"seconds\": \"0x10\"}"), "slices[0].seconds:", "100ms"},
        {MODEL("{\"seconds\": null}"), "slices[0].seconds:", "no number"},
        {MODEL("{\"seconds\": 1e9},\n{\"seconds\": 1}"), "slices[1]:", "shorten"},
        {MODEL("{\"seconds\": 1, \"work\": {\"system\": 9e15}}"), "slices[0]:", "shorten"},
        {MODEL("{\"seconds\": 1, \"work\":\n{\"branch\": 1e16}}"),
         "slices[0].work.branch:", "whole number"},
        {MODEL("{\"seconds\": 1, \"threads\": 1.5}"),
         "slices[0].threads:", "whole number from 1 to 1024"},
        {MODEL("{}"), "slices[0]:", "one length"},
        {MODEL("{\"seconds\": 1, \"instructions\": 1}"), "slices[0]:", "not both"},
        {MODEL("{\"seconds\": 1},\n{\"instructions\": 1}"), "slices[1]:", "mix"},
        {MODEL("{\"instructions\": 1, \"targets\": {\n\"cpu\": 1}}"),
         "slices[0].targets.cpu:", "only ratios"},
        {MODEL("{\"seconds\": 1, \"targets\": {\"cpu\": 1,\n\"system\": 2}}"),
         "slices[0].targets.system:", "above cpu"},
        {MODEL("{\"seconds\": 1, \"threads\": 1,\n\"targets\": {\"cpu\": 2}}"),
         "slices[0].targets.cpu:", "threads to 2"},
        {MODEL("[[[[[[[[1]]]]]]]]"), "slices[0]:", "expected an object"},
        {HEAD "\"slices\": [", "line 3:", "cut short"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused_at(cases[i].text, cases[i].place, cases[i].cause);
}

Test(model_file, limits_are_stated)
{
    const char *slices = run_ok("seq %d | sed 's|.*|{},|'", MODEL_MAX_SLICES).out;
    arena memory = {0};
    assert_refused_at(arena_format(&memory, MODEL("%s{}"), slices), "m.json", "at most 100000");
    /* This is not JSON, so only a check before parsing can give the limit as the cause. */
    assert_refused_at(run_ok("seq 200000 | tr -c { {").out, "m.json", "at most 100000");
    arena_free(&memory);
    run_ok("truncate -s 1G large.json");
    cr_assert_not(model_file_read(&model, "large.json", &why));
    assert_contains(why.text, "256 MB");
}
