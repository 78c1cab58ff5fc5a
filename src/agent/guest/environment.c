#include "agent/guest/environment.h"

#include <string.h>
#include <unistd.h>

#include "agent/guest/system.h"

extern void *__libc_stack_end; /* Where the kernel left argc, with argv after it. */

static char **find(char **entries, const char *name, size_t length)
{
    for (char **entry = entries; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

const char *environment_get(const char *name)
{
    size_t length = strlen(name);
    char **entry = find(environ, name, length);
    return entry && (*entry)[length + 1] ? *entry + length + 1 : NULL;
}

size_t environment_copy_size(char *const *entries)
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return (count + 2) * sizeof *entries;
}

char **environment_copy_with(char **copy, char *const *entries, char *entry)
{
    size_t count = environment_copy_size(entries) / sizeof *entries - 2;
    for (size_t i = 0; i < count; i++)
        copy[i] = entries[i];
    copy[count] = copy[count + 1] = NULL;
    char **place = find(copy, entry, strcspn(entry, "="));
    if (!place) {
        /* A program that sets its title takes the end of the last entry for the end of them all. */
        place = &copy[count ? count - 1 : 0];
        copy[count] = *place;
    }
    *place = entry;
    return copy;
}

bool environment_put(char *entry)
{
    char **existing = find(environ, entry, strcspn(entry, "="));
    if (existing) {
        *existing = entry;
        return true;
    }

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

    size_t size = environment_copy_size(environ);
    char **longer = system_allocate(size + words * sizeof *vector);
    if (!longer)
        return false;
    memcpy((char *)longer + size, vector, words * sizeof *vector);
    environ = environment_copy_with(longer, environ, entry);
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
