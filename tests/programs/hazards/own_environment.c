/* Defines the environment's functions, as a shell does. They cannot be used before main. */
#include "hazard.h"

static bool ready;

char *getenv(const char *name)
{
    (void)name;
    return NULL;
}

int setenv(const char *name, const char *value, int replace)
{
    (void)name, (void)value, (void)replace;
    CHECK(ready);
    return 0;
}

int putenv(char *entry)
{
    return setenv(entry, "", true);
}

int main(int argc, char **argv, char **environment)
{
    ready = true;
    work(2);
    if (argc == 1)
        CHECK(execve(SELF, (char *[]){argv[0], "again", NULL}, environment) == 0);
}
