
#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

#define PAPER "echo en 0 1 2 1 1 8 2 1 2 1 1 8 2 1 ex"

static json_t *path_at(const json_t *result, size_t index)
{
    json_t *found = json_array_get(json_object_get(result, "paths"), index);
    cr_assert(found, "no path %zu", index);
    return found;
}

static size_t path_count(const json_t *result)
{
    return json_array_size(json_object_get(result, "paths"));
}

static void assert_path(const json_t *found, const char *steps, const char *positions)
{
    cr_assert_str_eq(json_dumps(json_object_get(found, "steps"), JSON_COMPACT), steps);
    cr_assert_str_eq(json_dumps(json_object_get(found, "positions"), JSON_COMPACT), positions);
    cr_assert_eq(number_of(found, "count"), json_array_size(json_object_get(found, "positions")));
    cr_assert_eq(number_of(found, "length"), json_array_size(json_object_get(found, "steps")));
}

Test(paths_text, the_papers_sequence_gives_the_papers_answers)
{
    json_t *longest = run_json(PAPER " | sect paths longest --json");
    cr_assert_str_eq(string_of(longest, "kind"), "text");
    cr_assert(number_of(longest, "symbols") == 16 && path_count(longest) == 1);
    assert_path(path_at(longest, 0), "[\"1\",\"2\",\"1\",\"1\",\"8\",\"2\",\"1\"]", "[2,8]");
    cr_assert_eq(number_of(longest, "coverage"), 13.0 / 16);
    cr_assert_eq(path_count(run_json(PAPER " | sect-paths repeats - --length 2 --json")), 5);
    assert_path(path_at(run_json(PAPER " | sect-paths find --pattern ' 2  1' --json"), 0),
                "[\"2\",\"1\"]", "[3,7,9,13]");
    cr_assert_eq(path_count(run_json(PAPER " | sect-paths find --pattern '2 9' --json")), 0);
    assert_contains(run_ok(PAPER " | sect-paths find --pattern '2 9'").out, "No step is named '9'");
}

Test(paths_text, hot_gives_coverage_and_reuse_distance)
{
    run_ok("echo c d a b e f g h a b i a b j k l >steps");
    json_t *result = run_json("sect-paths hot steps --json"), *first = path_at(result, 0);
    assert_path(first, "[\"a\",\"b\"]", "[2,8,11]");
    cr_assert_eq(number_of(first, "local_coverage"), 0.125);
    cr_assert_eq(number_of(first, "global_coverage"), 0.375);
    cr_assert_eq(number_of(first, "reuse_distance"), 2.5);
    cr_assert_eq(number_of(result, "coverage"), 0.375);
    static const char *const too_strict[] = {"--min-coverage 38%", "--min-local-coverage 13%",
                                             "--max-reuse-distance 2", "--min-length 3",
                                             "--max-length 1"};
    for (size_t i = 0; i < COUNT_OF(too_strict); i++)
        cr_assert_eq(path_count(run_json("sect-paths hot steps --json %s", too_strict[i])), 0);
    assert_contains(run_ok("sect-paths hot steps").out, "a → b");
    assert_contains(run_ok("sect-paths hot steps --csv").out, "\n1,0.375,3,2,0.125,6,2.5,");
    assert_path(path_at(run_json("sect-paths hot steps --window 3:13 --json"), 0), "[\"a\",\"b\"]",
                "[8,11]");
}

Test(paths_text, any_way_of_saving_text_reads_alike)
{
    static const char *const writers[] = {"cat",
                                          "sed 's/$/\\r/'",
                                          "tr '\\n' '\\r'",
                                          "sed 's/^/\\t /; s/$/ \\t\\n/'",
                                          "head -c -1",
                                          "sed 's/ /\\xc2\\xa0/'",
                                          "{ printf '\\xef\\xbb\\xbf'; cat; }",
                                          "sed '1~6s/^/\\xef\\xbb\\xbf/'",
                                          "iconv -f UTF-8 -t UTF-16",
                                          "iconv -f UTF-8 -t UTF-32",
                                          "{ printf '\\xfe\\xff'; iconv -f UTF-8 -t UTF-16BE; }"};
    /* Enough that reads end within tokens and within characters. */
    run_ok("printf 'a \\xf0\\x9f\\x90\\x98\\nb\\n%%.0s' {1..30000} >plain");
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        run_ok("%s <plain >saved", writers[i]);
        assert_contains(run_ok("sect-paths hot saved --csv").out, ",a → \xf0\x9f\x90\x98 → b");
        const char *lines = run_ok("sect-paths hot --grain line --csv <saved").out;
        assert_contains(lines, "\n1,1.0,30000,2,");
        assert_contains(lines, ",a \xf0\x9f\x90\x98 → b");
    }
}

Test(paths_text, a_line_is_found_as_it_stands_in_the_file)
{
    run_ok("printf '  GET /\\r\\n404\\r\\n%%.0s' 1 2 >log");
    assert_path(
        path_at(run_json("sect-paths find log --grain line --json --step \"$(head -1 log)\""), 0),
        "[\"GET /\"]", "[0,2]");
}

Test(paths_text, empty_input_and_one_token_have_no_paths)
{
    static const char *const commands[] = {"hot", "longest", "repeats", "repeats --length 9",
                                           "find --pattern 'a a'"};
    run_ok(": >0; printf a >1");
    for (size_t i = 0; i < 2 * COUNT_OF(commands); i++) {
        json_t *result = run_json("sect-paths %s %zu --json", commands[i / 2], i % 2);
        cr_assert(number_of(result, "symbols") == i % 2 && number_of(result, "coverage") == 0);
        cr_assert_eq(path_count(result), 0);
        run_ok("cat %zu | sect-paths %s", i % 2, commands[i / 2]);
    }
}

Test(paths_text, steps_stay_text)
{
    run_ok("printf '=1+\\033[2J\"\\xff %%s\\n%%.0s' x '' x '' >steps");
    assert_path(path_at(run_json("sect-paths longest steps --json"), 0),
                "[\"=1+\\u001B[2J\\\"\\\\xff\",\"x\"]", "[0,2]");
    cr_assert_null(strchr(run_ok("sect-paths hot steps --path 1").out, '\033'));
}

Test(paths_text, what_cannot_be_done_is_refused_with_the_remedy)
{
    run_ok("echo a b a b >steps; truncate -s 3G huge; mkdir folder; printf 'a %%.0s' {1..30000} "
           ">equal");
    assert_refused(run("sect-paths hot huge"), 1, "--window");
    assert_refused(run("sect-paths hot \"$AGENT\""), 1, "is not text");
    assert_refused(run("sect-paths hot missing"), 1, "No such file");
    assert_refused(run("sect-paths cache missing"), 1, "No such file");
    assert_refused(run("sect-paths hot folder"), 1, "not a trace or a recording");
    assert_refused(run("sect-paths hot </dev/null"), 1, "no recording or trace");
    assert_refused(run("printf '\\xff\\xfea' | sect-paths hot"), 1, "UTF-8");
    assert_refused(run("sect-paths hot steps --path 2"), 1, "no path 2");
    assert_refused(run("sect-paths repeats equal --json"), 1, "--limit");
    assert_refused(run("sect-paths hot steps --thread 1"), 2, "--window");
    assert_refused(run("sect-paths hot steps --window 5:2"), 2, "in steps");
    assert_refused(run("sect-paths hot steps --grain call"), 2, "token or line");
    assert_refused(run("sect-paths hot steps --min-coverage lots"), 2, "5%");
    assert_refused(run("sect-paths repeats steps --length 0"), 2, "--length");
    assert_refused(run("sect-paths find steps --pattern ' '"), 2, "--pattern");
}
