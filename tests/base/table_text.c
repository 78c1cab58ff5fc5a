#include "base/macros.h"
#include "base/table.h"
#include "support/command.h"

static const char *printed(const char *name, unsigned width)
{
    static char buffer[256];
    table names = {0};
    table_add_columns(&names, &(table_column){NULL, "", COLUMN_TEXT, COLUMN_ELASTIC}, 1);
    *table_add_row(&names) = cell_text(name);
    FILE *out = fmemopen(buffer, sizeof buffer, "w");
    table_print_text(&names, (table_style){.width = width}, out);
    fclose(out);
    table_free(&names);
    buffer[strcspn(buffer, "\n")] = '\0';
    return buffer;
}

Test(table_text, a_long_name_loses_its_arguments_before_the_functions_own_name)
{
    const char *find =
        "std::map<int, std::pair<int, int> >::find(std::pair<int, int> const&) const";
    const struct {
        const char *name;
        unsigned width;
        const char *expected;
    } cases[] = {
        {find, 0, find},
        {find, 50, "std::map<…>::find(std::pair<…> const&) const"},
        {find, 30, "std::map<…>::find(…) const"},
        {"grid<double>::operator<<(stream_of_things&)", 30, "grid<double>::operator<<(…)"},
        {"less<some_long_type>::operator()(int, long)", 25, "less<…>::operator()(…)"},
        {"<a::Tree<Key, Value> as b::Drop>::drop", 32, "<a::Tree<…> as b::Drop>::drop"},
        {"(anonymous namespace)::f(int, long, char)", 30, "(anonymous namespace)::f(…)"},
        {"unbalanced<aaaaaaaaaaaaaaaaaaaaaaaz", 20, "unbalanced<…aaaaaaaz"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(printed(cases[i].name, cases[i].width), cases[i].expected);
}
