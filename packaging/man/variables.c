/* Lists the agent's variables for its man page, in the layout of --help. */
#include <stdio.h>
#include <string.h>

#include "session/settings.h"

static void print_setting(const setting *row)
{
    const char *value = row->value_name;
    if (row->type == SETTING_SWITCH)
        value = strcmp(row->default_value, "0") ? "0" : "1";
    printf("  %s=%s  %s", row->variable, value, row->meaning);
    if (row->min)
        printf("; %s to %s", row->min, row->max);
    if (row->type == SETTING_POWER_OF_TWO)
        printf(", a power of two");
    if (row->type != SETTING_SWITCH && row->default_value)
        printf(" (default: %s)", row->default_value);
    printf(" [--%s]\n", row->flag);
}

int main(void)
{
    for (size_t i = 0; i < setting_count; i++)
        print_setting(&setting_table[i]);
    return fflush(stdout) != 0;
}
