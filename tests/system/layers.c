/* scripts/layers on small trees that keep and break its rules. */
#include <criterion/criterion.h>

#include "support/command.h"

static outcome check_with(const char *file, const char *line)
{
    return run("rm -rf src && mkdir -p src/analysis/{low,high} src/{agent,cli} && cd src && "
               "echo '#include \"analysis/low/low.h\"' | tee cli/main.c >analysis/high/high.c && "
               "echo '%s' >>%s && $SOURCE/scripts/layers .",
               line, file);
}

static void assert_broken(const char *file, const char *line, const char *cause)
{
    outcome result = check_with(file, line);
    cr_assert_eq(result.status, 1, "%s passed in %s", line, file);
    assert_contains(result.err, cause);
}

Test(layers, a_tree_that_runs_one_way_gives_its_order)
{
    outcome result = check_with("analysis/low/low.c", "fputs(\"puts(\", out); /* to stdout */");
    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(result.out, "low high\n");
}

Test(layers, an_include_the_wrong_way_a_cycle_and_printing_are_named)
{
    assert_broken("agent/a.c", "#include \"analysis/low/low.h\"", "a.c:1: agent must not use");
    assert_broken("analysis/low/low.c", "#include \"cli/common/flags.h\"",
                  "analysis must not use cli");
    assert_broken("analysis/low/low.c", "#include \"analysis/high/high.h\"", "use each other");
    assert_broken("analysis/low/low.c", "fputs(line, stderr);", "only cli prints");
}
