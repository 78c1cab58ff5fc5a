#include "symbols/fortran_name.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* All four compilers lower the case of what the programmer wrote. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* __physics_MOD_advance */
static const char *from_gfortran(arena *memory, const char *symbol)
{
    const char *separator = strncmp(symbol, "__", 2) ? NULL : strstr(symbol + 2, "_MOD_");
    if (!separator || !islower((unsigned char)symbol[2]))
        return NULL;
    return arena_format(memory, "%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                        separator + strlen("_MOD_"));
}

/* _QMphysicsFadvancePstep: a capital before each module, submodule, host, procedure or variable. */
static const char *from_flang(arena *memory, const char *symbol)
{
    if (!strcmp(symbol, "_QQmain"))
        return "MAIN__"; /* As the other compilers call the main program. */
    if (strncmp(symbol, "_Q", 2) != 0)
        return NULL;
    const char *name = "";
    for (const char *at = symbol + 2; *at && strchr("MSFPE", *at);) {
        char kind = *at++;
        int length = (int)strspn(at, NAME_CHARACTERS);
        if (length) /* The main program, as a host, has no name. */
            name = arena_format(memory, "%s%s%.*s", name, *name ? "::" : "", length, at);
        at += length;
        if (kind == 'P' || kind == 'E')
            return length && !*at ? name : NULL;
    }
    return NULL;
}

/* physics_mp_advance_, and physics_mp_advance_IP_step_ for a procedure inside that. */
static const char *from_intel(arena *memory, const char *symbol)
{
    const char *module_end = strstr(symbol, "_mp_"), *host_end = strstr(symbol, "_IP_");
    size_t length = strlen(symbol);
    if (!(module_end || host_end) || !isalpha((unsigned char)*symbol) || symbol[length - 1] != '_')
        return NULL;
    char *name = arena_allocate(memory, length, 1), *out = name;
    for (const char *at = symbol; at < symbol + length - 1;) {
        bool is_separator = at == module_end || at == host_end;
        out = is_separator ? stpcpy(out, "::") : mempcpy(out, at, 1);
        at += is_separator ? strlen("_mp_") : 1;
    }
    return out[-1] == ':' ? NULL : name;
}

/* advance$physics_ */
static const char *from_cray(arena *memory, const char *symbol)
{
    int length = (int)strspn(symbol, NAME_CHARACTERS);
    if (!length || symbol[length] != '$')
        return NULL;
    const char *module = symbol + length + 1;
    int module_length = (int)strspn(module, NAME_CHARACTERS);
    if (module_length < 2 || module[module_length] || module[module_length - 1] != '_')
        return NULL;
    return arena_format(memory, "%.*s::%.*s", module_length - 1, module, length, symbol);
}

const char *fortran_name_demangle(arena *memory, const char *symbol)
{
    const char *name = from_gfortran(memory, symbol) ?: from_flang(memory, symbol);
    return name ?: from_intel(memory, symbol) ?: from_cray(memory, symbol);
}
