#include "analysis/timeline/expression.h"

#include <math.h>

#include "base/macros.h"
#include "support/command.h"

static const char *const names[] = {"cpu", "wall", "zero", "gap", "l1d-misses", "a \"b\\"};
static const double values[] = {3, 4, 0, NAN, 50, 7};

static double value_of(const char *source)
{
    expression formula;
    failure why;
    cr_assert(expression_parse(&formula, source, names, COUNT_OF(names), &why), "%s", why.text);
    double value = expression_evaluate(&formula, values);
    array_free(&formula);
    return value;
}

static failure mistake_in(const char *source)
{
    expression formula;
    failure why;
    cr_assert_not(expression_parse(&formula, source, names, COUNT_OF(names), &why), "%s", source);
    return why;
}

/* The compiler is the oracle. */
#define assert_as_in_c(...) cr_assert_eq(value_of(#__VA_ARGS__), (__VA_ARGS__), #__VA_ARGS__)

Test(expression, computes_as_c_does)
{
    double cpu = values[0], wall = values[1];
    assert_as_in_c(cpu / wall);
    assert_as_in_c(1 + cpu * wall - 2);
    assert_as_in_c(cpu - wall - 1);
    assert_as_in_c(cpu / wall / 2 * 3);
    assert_as_in_c((cpu + wall) * -(.5 - 2.5e-1));
    assert_as_in_c(- -cpu + +wall * 1e6);
    cr_assert_eq(value_of("min(cpu, wall) * 10 + max(1,2*wall) + abs (cpu-wall)"), 39);
}

Test(expression, any_name_can_be_spelled)
{
    arena memory = {0};
    for (size_t i = 4; i < COUNT_OF(names); i++)
        cr_assert_eq(value_of(expression_spelled(&memory, names[i])), values[i]);
    cr_assert_eq(value_of("'l1d-misses'-\"cpu\""), 47);
    arena_free(&memory);
}

Test(expression, division_by_zero_is_a_gap_that_nothing_closes)
{
    const char *sources[] = {"cpu/zero",   "zero/zero",  "1/(cpu/zero)", "0*gap",
                             "min(gap,1)", "max(1,gap)", "1/(1e308*10)"};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        cr_assert(isnan(value_of(sources[i])), "%s", sources[i]);
}

Test(expression, mistakes_give_their_place)
{
    static const char *const cases[][2] = {
        {"cpu/wal", "column 5: this recording has no 'wal'; the names here are cpu, wall, zero"},
        {"", "column 1: expected a name"},
        {"cpu/", "column 5: expected a name"},
        {"cpu wall", "column 5: expected one of"},
        {"(cpu", "column 5: expected an operator or ')'"},
        {"cpu)", "column 4"},
        {"min(cpu)", "column 8: expected an operator or ','"},
        {"log(cpu)", "column 1: the only functions"},
        {"2*l1d-misses", "column 3: this name needs quotes"},
        {"1+'cpu\\'", "column 3: this quote is never closed"},
        {"1+0x10", "column 3: this is not a number"},
        {"1M", "column 1: this is not a number"},
        {"1e999", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        failure why = mistake_in(cases[i][0]);
        assert_contains(why.text, cases[i][1]);
    }
}

Test(expression, limits_are_exact)
{
    arena memory = {0};
    const char *nested = "1+1*1";
    for (int i = 0; i < EXPRESSION_MAX_DEPTH; i++)
        nested = arena_format(&memory, "1+1*max(0,%s)", nested);
    cr_assert_eq(value_of(nested), EXPRESSION_MAX_DEPTH + 2);
    failure why = mistake_in(arena_format(&memory, "(%s)", nested));
    assert_contains(why.text, "nest 32 deep");

    cr_assert_eq(value_of(arena_format(&memory, "%1000s", "cpu")), 3);
    why = mistake_in(arena_format(&memory, "%1001s", "cpu"));
    assert_contains(why.text, "1000 bytes");
    arena_free(&memory);
}
