#include "agent/guest/environment.h"

#include <string.h>
#include <unistd.h>

#include "agent/guest/system.h"

extern void *__libc_stack_end; /* Where the kernel left argc, with argv after it. */

static char **find(const char *name, size_t length)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

const char *environment_get(const char *name)
{
    size_t length = strlen(name);
    char **entry = find(name, length);
    return entry && (*entry)[length + 1] ? *entry + length + 1 : NULL;
}

bool environment_put(char *entry)
{
    char **existing = find(entry, strcspn(entry, "="));
    if (existing) {
        *existing = entry;
        return true;
    }

    size_t count = 0;
    while (environ && environ[count])
        count++;
    /* Some programs look for the auxiliary vector after the array that main is given, so a
     * longer copy must have it too. */
    char **arguments = environment_arguments();
    while (*arguments)
        arguments++;
    char **vector = arguments + 1;
    while (*vector++)
        continue;
    while (!*vector)
        vector++; /* Left by unsetenv(). */
    size_t words = 2;
    while (vector[words - 2])
        words += 2;

    char **longer = system_allocate((count + 2 + words) * sizeof *longer);
    if (!longer)
        return false;
    for (size_t i = 0; i < count; i++)
        longer[i] = environ[i];
    longer[count] = entry;
    memcpy(longer + count + 2, vector, words * sizeof *vector);
    environ = longer;
    return true;
}

char **environment_arguments(void)
{
    return (char **)__libc_stack_end + 1;
}

void *environment_stack_top(void)
{
    return __libc_stack_end;
}
