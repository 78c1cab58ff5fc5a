/* A program that locks all its memory would lock the agent's too, and pay for it from its limit. */
#include <errno.h>

#include "agent/guest/console.h"
#include "agent/guest/libc.h"
#include "agent/process.h"

EXPORTED int mlockall(int flags)
{
    static _Atomic bool has_warned;
    int result = NEXT(mlockall)(flags), error = errno;
    if (!process_is_recording())
        return result;
    if (result == 0)
        system_unlock_memory();
    else if (error == ENOMEM && !atomic_exchange(&has_warned, true))
        console_say("mlockall failed, and sect's memory counts against it: raise 'ulimit -l'");
    errno = error;
    return result;
}
