#include "base/macros.h"
#include "output/print.h"
#include "support/command.h"

static const char *line_of(const table *rows, unsigned width)
{
    static char buffer[256];
    FILE *out = fmemopen(buffer, sizeof buffer, "w");
    print_table_to((printer){.stream = out, .width = width}, rows);
    fclose(out);
    buffer[strcspn(buffer, "\n")] = '\0';
    return buffer;
}

static const char *printed(const char *name, unsigned width)
{
    table names = {0};
    table_add_columns(&names, &(table_column){NULL, "", COLUMN_TEXT, COLUMN_ELASTIC}, 1);
    *table_add_row(&names) = cell_text(name);
    const char *line = line_of(&names, width);
    table_free(&names);
    return line;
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
        {"(anonymous namespace)::f(int, long, char)", 30, "f(int, long, char)"},
        {"unbalanced<aaaaaaaaaaaaaaaaaaaaaaaz", 20, "unbalanced<…aaaaaaaz"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(printed(cases[i].name, cases[i].width), cases[i].expected);
}

Test(table_text, a_spare_column_goes_only_when_the_line_does_not_fit)
{
    const table_column columns[] = {{NULL, "", COLUMN_TEXT, COLUMN_SPARE},
                                    {NULL, "", COLUMN_TEXT, COLUMN_ELASTIC}};
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    table_cell *cells = table_add_row(&rows);
    cells[0] = cell_text("a spare cell");
    cells[1] = cell_text("load/parse/tokenize");
    cr_expect_str_eq(line_of(&rows, 33), "a spare cell  load/parse/tokenize");
    cr_expect_str_eq(line_of(&rows, 32), "load/parse/tokenize");
    table_free(&rows);
}

Test(table_text, a_line_of_source_loses_its_end)
{
    table rows = {0};
    table_add_columns(&rows, &(table_column){NULL, "", COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_PROSE},
                      1);
    *table_add_row(&rows) = cell_text("sum += weigh(left, right);");
    cr_expect_str_eq(line_of(&rows, 26), "sum += weigh(left, right);");
    cr_expect_str_eq(line_of(&rows, 20), "sum += weigh(left, …");
    table_free(&rows);
}
