#include "output/width.h"

#include <criterion/criterion.h>
#include <string.h>

static void assert_first_line(const char *prose, size_t width, const char *expected)
{
    size_t length = width_first_line(prose, width);
    cr_assert(length == strlen(expected), "'%.*s', not '%s'", (int)length, prose, expected);
}

Test(width, a_paragraph_breaks_after_a_clause_or_else_a_word)
{
    assert_first_line("it all fits", 11, "it all fits");
    assert_first_line("one two three four", 13, "one two three");
    assert_first_line("one two three, and then four", 24, "one two three,");
    assert_first_line("one, two three and then four", 24, "one, two three and then");
    assert_first_line("one two (three, and then) four", 24, "one two (three, and");
    assert_first_line("→→→ →→→ →→→", 7, "→→→ →→→");
}

Test(width, a_word_is_never_cut)
{
    assert_first_line("  unbreakable word", 5, "  unbreakable");
    assert_first_line("unbreakable", 5, "unbreakable");
}
