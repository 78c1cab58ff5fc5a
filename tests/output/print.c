#include "output/print.h"

#include <criterion/criterion.h>

Test(print, only_the_formats_own_newlines_start_a_line)
{
    char printed[64];
    printer to = {.stream = fmemopen(printed, sizeof printed, "w"), .indent = 1};
    print_line_to(to, "%s:\n%*s%d", "a\nb\033[2J", 2, "", 7);
    fclose(to.stream);
    cr_assert_str_eq(printed, " a\\x0ab\\x1b[2J:\n   7\n");
}

Test(print, a_table_takes_its_columns_from_its_first_row_and_counts_the_rows_that_were_cut)
{
    table rows = {0};
    for (int i = 0; i < 5; i++) {
        table_put_number(&rows, "count", "Count", COLUMN_COUNT | COLUMN_DIM, 1000 * i);
        table_put_text(&rows, "only_in_data", NULL, 0, "hidden");
        table_put_text(&rows, NULL, "Name", 0, i ? "some" : "none");
        table_end_row(&rows);
    }
    table_keep(&rows, 2);
    char printed[128];
    printer to = {.stream = fmemopen(printed, sizeof printed, "w")};
    print_table_to(to, &rows);
    fclose(to.stream);
    cr_assert_str_eq(printed, "Count  Name\n    0  none\n1,000  some\n... and 3 more\n");
    table_free(&rows);
}
