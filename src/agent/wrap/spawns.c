/* The C library's functions that start a program with no fork or exec that we can see. */
#include "agent/guest/libc.h"
#include "agent/sandbox.h"
#include "agent/signals/actions.h"
#include "agent/signals/masks.h"

/* The child must inherit the signals as the program believes them to be. */
#define WITH_BELIEVED_SIGNALS(call)                                                                \
    signal_mask hidden = masks_show_hidden();                                                      \
    actions_hand_down(true);                                                                       \
    typeof(call) result = call;                                                                    \
    actions_hand_down(false);                                                                      \
    masks_hide_again(hidden);                                                                      \
    return result

EXPORTED int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *files,
                         const posix_spawnattr_t *attributes, char *const arguments[],
                         char *const environment[])
{
    environment = SANDBOX_HAND_DOWN(environment);
    WITH_BELIEVED_SIGNALS(
        NEXT(posix_spawn)(child, path, files, attributes, arguments, environment));
}

EXPORTED int posix_spawnp(pid_t *child, const char *name, const posix_spawn_file_actions_t *files,
                          const posix_spawnattr_t *attributes, char *const arguments[],
                          char *const environment[])
{
    environment = SANDBOX_HAND_DOWN(environment);
    WITH_BELIEVED_SIGNALS(
        NEXT(posix_spawnp)(child, name, files, attributes, arguments, environment));
}

EXPORTED int system(const char *command)
{
    WITH_BELIEVED_SIGNALS(NEXT(system)(command));
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    WITH_BELIEVED_SIGNALS(NEXT(popen)(command, mode));
}
