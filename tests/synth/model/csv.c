#include "synth/model/csv.h"

#include <math.h>

#include "base/macros.h"
#include "support/command.h"

static load_model model;
static failure warning, why;

static void release(void)
{
    model_free(&model);
}

TestSuite(csv, .fini = release);

static bool parse(const char *text)
{
    model_free(&model);
    return csv_parse_targets(&model, "t.csv", text, strlen(text), &warning, &why);
}

static void assert_lengths(const char *text, double first, double second)
{
    cr_assert(parse(text), "%s from:\n%s", why.text, text);
    cr_assert_eq(model.slices.count, 3, "%s", text);
    for (size_t i = 0; i < 3; i++)
        cr_assert_float_eq(model.slices.items[i].seconds, i ? second : first, 1e-9, "%s", text);
}

static void assert_is_the_load(const char *text)
{
    static const double cpu[] = {0.5, 1.25, 0}, rss[] = {1024, 1 << 20, 3 << 19};
    assert_lengths(text, 0.5, 1.5);
    cr_assert_str_empty(warning.text);
    for (size_t i = 0; i < 3; i++) {
        const model_slice *slice = &model.slices.items[i];
        cr_assert_float_eq(slice->targets.of[METRIC_CPU], cpu[i], 1e-12, "%s", text);
        cr_assert_eq(slice->targets.of[METRIC_RSS], rss[i], "%s", text);
        cr_assert_eq(slice->threads, i == 1 ? 2 : 1);
    }
}

Test(csv, every_way_to_write_a_load_gives_the_same)
{
    static const char *const texts[] = {
        "time,cpu,rss\n0,0.5,1024\n0.5,1.25,1048576\n2,0,1572864\n",
        "\xef\xbb\xbftime,cpu,rss\r\n10,.5,1024\r\n10.5,1.25,1.048576E+06\r\n12,0,1572864",
        "time;cpu;rss\r0;0,5;1.024\r0,5;1,250;1.048.576\r2;0;1.572.864\r",
        "time\tcpu\trss\n0\t0,5\t1 024\n0,5\t1,25\t1\u00a0048\u00a0576\n2\t0\t1'572'864\n",
        "\"time\",\"cpu\",\"rss\"\n0,0.5,\"1,024\"\n0.5,1.250,\"1,048,576\"\n2,0,\"15,72,864\"\n",
        ("CPU time\n\"Of \"\"db\",,\n\n RSS , Time,CPU,\n1K,0,50%,\n,,,\n1 MiB,500ms,125 %,\n"
         "# a \"note\n RSS , Time,CPU,\n1.5M,2s,0m,\n\n"),
        "Time (ms),CPU %,rss_kb\n0,50,1\n500,125,1024\n2000,0,1536\n",
        "time,cpu,rss\n2,0,1536K\n0.5,1250m,1M\n0,0.5,1K\n",
        "# time  cpu  rss\n  0 0.5 1K\n0.5 1.25 \t1M\n  2 0 1.5M \n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_is_the_load(texts[i]);
}

Test(csv, unicode_text_is_read)
{
    run_ok("printf 'time\\tcpu\\r\\n0\\t0.5\\r\\n' | iconv -t UTF-16 > wide.txt");
    cr_assert(csv_read_targets(&model, "wide.txt", &warning, &why), "%s", why.text);
    cr_assert_eq(model.slices.items->targets.of[METRIC_CPU], 0.5);
    cr_assert_eq(model.slices.items->seconds, 1, "a single row lasts a second");
}

Test(csv, times_come_in_many_forms)
{
    static const struct {
        const char *times[3];
        double first, second;
    } cases[] = {
        {{"1735689599.9", "1735689600", "1735689600.001"}, 0.1, 0.001},
        {{"1735689599900", "1735689600000", "1735689615000"}, 0.1, 15},
        {{"2024-02-28T23:59:59.5Z", "2024-02-29T01:00:00+01:00", "2024-03-01 00:00 UTC"},
         0.5,
         86400},
        {{"9:59:59", "10:00:00,25", "25:00:00.25"}, 1.25, 54000},
        {{"11:59 AM", "12:00:30 PM", "1:00:30 pm"}, 90, 3600},
        {{"59:59.5", "60:00.0", "61:00.0"}, 0.5, 60},
        {{"31.12.2024 23:59", "01.01.2025 00:00", "02.01.2025"}, 60, 86400},
        {{"3/1/2024 9:00", "3/1/2024 9:05", "3/1/2024 9:15"}, 300, 600},
        {{"3/12/2024", "3/13/2024", "3/15/2024"}, 86400, 172800},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[200];
        snprintf(text, sizeof text, "timestamp;cpu\n%s;1\n%s;1\n%s;1\n", cases[i].times[0],
                 cases[i].times[1], cases[i].times[2]);
        assert_lengths(text, cases[i].first, cases[i].second);
    }
}

Test(csv, a_spreadsheets_dates_are_not_taken_as_seconds_in_silence)
{
    assert_lengths("time,cpu\n45352,1\n45352.25,1\n45353,1", 0.25, 0.75);
    assert_contains(warning.text, "time (days)");
    assert_lengths("time (days),cpu\n45352,1\n45352.25,1\n45353,1", 21600, 64800);
    cr_assert_str_empty(warning.text);
}

Test(csv, unknown_columns_and_empty_cells_get_a_warning)
{
    cr_assert(parse("time,host,cpu,fualts,threads\n0,\"a,\nb\",1,5,4\n1,b,NaN,5,\n"));
    assert_contains(warning.text, "\"host\", \"fualts\" (did you mean \"faults\"?)");
    assert_contains(warning.text, "1 missing value");
    cr_assert_eq(model_metrics(&model), 1 << METRIC_CPU);
    cr_assert(isnan(model.slices.items[1].targets.of[METRIC_CPU]));
    cr_assert(model.slices.items[0].threads == 4 && model.slices.items[1].threads == 1);
}

Test(csv, every_error_has_its_line)
{
    static const struct {
        const char *text, *cause;
    } cases[] = {
        {"", "line 1: this is not a CSV"},
        {"{\"slices\": []}", "line 1: this is JSON"},
        {"Load\nwhen,cpu\n0,1", "line 2: no column is \"time\""},
        {"time,load\n0,1", "line 1: no column is a metric"},
        {"time,cpu,CPU\n0,1,1", "line 1: two columns"},
        {"time,cpu\n", "line 1: no rows"},
        {"time,cpu\n0,\n", "line 1: the metrics' columns are empty"},
        {"time,cpu\r\n\r\n0,lots\033", "line 3: \"lots\\x1b\" in column cpu is not understood"},
        {"time,cpu\n0,-1", "line 2: \"-1\" in column cpu is out of range"},
        {"time,rss\n0,1e999", "line 2: \"1e999\" in column rss is out of range"},
        {"time,cpu\n0,1.2.3", "line 2: \"1.2.3\" in column cpu"},
        {"time,cpu,threads\n0,1,1.5", "line 2: \"1.5\" in column threads"},
        {"time,cpu\n0,0,5", "line 2: this row has 3 cells"},
        {"time,cpu\n0,\"1\n1,1", "line 2: a quote"},
        {"time;faults\n0;1.234", "line 2: \"1.234\" in column faults could"},
        {"time,faults\n0,\"1,234\"", "line 2: \"1,234\" in column faults could"},
        {"time;faults\n0.5;1,5\n1;1,234", "line 3: \"1,234\" in column faults could"},
        {"time,cpu,system\n0,1,2", "line 2: system is 2, above cpu"},
        {"time,cpu,threads\n0,2,1", "line 2: cpu is 2 cores"},
        {"time,cpu\n0,1\n,1", "line 3: \"\" in column time"},
        {"time,cpu\n#REF!,1\n1,1", "line 2: \"#REF!\" in column time"},
        {"time,cpu\n10:00,1", "line 2: \"10:00\" in column time is not a time"},
        {"time,cpu\n2023-02-29,1", "line 2: \"2023-02-29\" in column time is not a time"},
        {"time,cpu\n0,1\n0:00:01,1", "line 3: \"0:00:01\" in column time is not written like"},
        {"time,cpu\n1/2/2024,1\n1/3/2024,1", "line 3: \"1/3/2024\" in column time could"},
        {"time,cpu\n0,1\n0,1", "line 3: \"0\" in column time is the time of the row before"},
        {"time,cpu\n0,1\n2,1\n1,1\n3,1", "line 4: \"1\" in column time is out of order"},
        {"time,cpu\n0,1\n6e8,1", "line 3: \"6e8\" in column time makes the load longer"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_not(parse(cases[i].text), "accepted:\n%s", cases[i].text);
        assert_contains(why.text, cases[i].cause);
        cr_assert_eq(model.slices.count, 0);
    }
    cr_assert_not(parse(run_ok("echo time,cpu; seq -f %%g,1 0 %d", MODEL_MAX_SLICES).out));
    assert_contains(why.text, "line 100002: a load has at most 100000 slices");
}
