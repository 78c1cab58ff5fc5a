#include "cli/common/percent_flag.h"

#include <string.h>

#include "base/units.h"
#include "cli/common/message.h"

bool percent_flag_read(const char *name, const char *typed, percent_kind kind, double *share,
                       failure *why)
{
    if (!typed)
        return true;
    bool is_bounded = kind == PERCENT_OF_WHOLE;
    if (!units_parse_percentage(typed, share) || (is_bounded && *share > 1))
        return fail(why, "--%s cannot be '%s': give a percentage%s, such as 5%%", name, typed,
                    is_bounded ? " up to 100%" : "");
    if (!strchr(typed, '%') && *share > 0 && *share < 0.01)
        message_print("warning: --%s %s means %s%%: write that, or %g%% if it was a fraction", name,
                      typed, typed, *share * 100 * 100);
    return true;
}
