#include "session/settings.h"

#include "format/section_tree.h"
#include "support/command.h"

static failure why;

static bool set(settings *all, const char *variable, const char *value)
{
    const setting *row = setting_table;
    while (strcmp(row->variable, variable))
        cr_assert_lt(++row, setting_table + setting_count, "no setting %s", variable);
    return settings_set(all, row, variable, value, &why);
}

Test(settings, defaults_are_the_documented_ones)
{
    settings all = settings_defaults();
    cr_assert_str_eq(all.event, "cpu-time");
    cr_assert(all.frequency == 997 && all.interval_ns == 10000000 && all.stacks);
    cr_assert(!all.output && !all.period && !all.live_ns && !all.paused && !all.quiet);
    section_shape shape = settings_section_shape(&all);
    cr_assert(shape.root_bits == 20 && shape.leaf_bits == 10 && shape.fanout_bits == 2);
    cr_assert_eq(shape.threshold, 128);
    cr_assert(settings_reconcile(&all, &why));
}

Test(settings, every_row_accepts_its_own_default_and_limits)
{
    for (const setting *row = setting_table; row < setting_table + setting_count; row++) {
        const char *values[] = {row->default_value, row->min, row->max};
        for (int i = 0; i < 3; i++) {
            settings all = settings_defaults();
            cr_assert(!values[i] || set(&all, row->variable, values[i]), "%s", why.text);
            settings_reconcile(&all, &why);
            cr_assert(section_shape_is_valid(settings_section_shape(&all)), "%s", row->variable);
        }
    }
}

Test(settings, refusal_names_the_limits_and_changes_nothing)
{
    settings all = settings_defaults(), before = all;
    cr_assert_not(set(&all, "SECT_FREQUENCY", "0"));
    assert_contains(why.text, "SECT_FREQUENCY cannot be '0': give a whole number from 1 to");
    cr_assert_not(set(&all, "SECT_FREQUENCY", "1M"));
    cr_assert_not(set(&all, "SECT_INTERVAL", "1us"));
    cr_assert_not(set(&all, "SECT_SECTION_LEAF", "1000"));
    cr_assert_not(set(&all, "SECT_SECTION_LEAF", "0"));
    cr_assert_not(set(&all, "SECT_STACKS", "maybe"));
    cr_assert_not(set(&all, "SECT_EVENT", ""));
    cr_assert_arr_eq(&all, &before, sizeof all);
}

Test(settings, live_can_be_switched_off_and_the_interval_cannot)
{
    settings all = settings_defaults();
    cr_assert(set(&all, "SECT_LIVE", "2s") && all.live_ns == 2000000000);
    cr_assert(set(&all, "SECT_LIVE", "off") && all.live_ns == 0);
    cr_assert_not(set(&all, "SECT_INTERVAL", "off"));
}

Test(settings, clashes_are_reported_and_mended)
{
    settings all = settings_defaults();
    cr_assert(set(&all, "SECT_PERIOD", "100"));
    cr_assert(!settings_reconcile(&all, &why) && all.period == 0);
    cr_assert(set(&all, "SECT_PERIOD", "100") && set(&all, "SECT_EVENT", "page-faults"));
    cr_assert(settings_reconcile(&all, &why) && all.period == 100);

    cr_assert(set(&all, "SECT_SECTION_LEAF", "2M"));
    cr_assert(!settings_reconcile(&all, &why) && all.section_leaf == 1024);
    cr_assert(set(&all, "SECT_RETURNS", "1") && set(&all, "SECT_STACKS", "0"));
    cr_assert(!settings_reconcile(&all, &why) && !all.returns);
}

Test(settings, one_pass_mends_every_clash)
{
    settings all = settings_defaults();
    cr_assert(set(&all, "SECT_PERIOD", "100") && set(&all, "SECT_SECTION_LEAF", "2M"));
    cr_assert(set(&all, "SECT_RETURNS", "1") && set(&all, "SECT_STACKS", "0"));
    cr_assert_not(settings_reconcile(&all, &why));
    cr_assert(settings_reconcile(&all, &why), "%s", why.text);
}
