/* Uses all of sect.h, in the C that every standard and C++ share. */
#include <sect.h>
#include <stdio.h>

static int leave_by_any_door(int door)
{
    SECT_PHASE("scope");
    if (door == 0)
        return 0;
    {
        SECT_PHASE("inner");
        return 2;
    }
}

int main(void)
{
    int door, sum = 0;
    sect_pause();
    sect_resume();
    sect_phase_begin("outer");
    for (door = 0; door < 3; door++)
        sum += leave_by_any_door(door);
    sect_counter("sum", sum);
    sect_phase_end();
    printf("%d\n", sum);
    return 0;
}
