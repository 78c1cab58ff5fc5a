#include "perf/kernel.h"

#define RELEASE(major, minor) ((major)*1000 + (minor))

#ifdef __x86_64__
enum { FIRST_SAFE_TIMER = RELEASE(5, 9) };
#else
enum { FIRST_SAFE_TIMER = RELEASE(5, 16) };
#endif
enum { FIRST_SAFE_TRAP = RELEASE(6, 11) };

static unsigned take_number(const char **at)
{
    unsigned number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = number * 10 + (unsigned)(**at - '0');
    *at += **at == '.';
    return number;
}

kernel_features kernel_features_of(const char *release)
{
    unsigned major = take_number(&release), minor = take_number(&release);
    return (kernel_features){RELEASE(major, minor) >= FIRST_SAFE_TIMER,
                             RELEASE(major, minor) >= FIRST_SAFE_TRAP};
}
