/* A Rust program keeps, for its panics' messages, the paths of its sources. Those tell which crates
 * were fetched, even where there is no debug information. */
#include <string.h>

#include "base/macros.h"
#include "symbols/state.h"

static const struct {
    const char *mark;
    bool has_registry; /* A directory stands between the mark and the crate's. */
} homes[] = {
    {"cargo/registry/src/", true}, {"cargo/git/checkouts/", false}, {"/rust/deps/", false}};

/* No registry's name and crate's directory are longer together. */
enum { LONGEST_PART = 200 };

/* "serde-json-1.0.3-rc1/..." and, of a checkout, "serde-json-3fa0/..." give "serde_json". It
 * overwrites `path`. */
static const char *crate_at(char *path)
{
    char *end = strchr(path, '/');
    if (!end)
        return NULL;
    *end = '\0';
    path[strcspn(path, ".")] = '\0';
    end = strrchr(path, '-');
    if (!end)
        return NULL;
    *end = '\0';
    for (char *dash = path; (dash = strchr(dash, '-'));)
        *dash = '_';
    return path;
}

static const char *list_crates(arena *memory, decoder constants)
{
    const char *list = " ", *start = (const char *)constants.at;
    const char *end = start + bytes_left(constants);
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        size_t length = strlen(homes[i].mark);
        for (const char *at = start; (at = memmem(at, end - at, homes[i].mark, length));) {
            at += length;
            char part[LONGEST_PART + 1] = "";
            memcpy(part, at, MIN(LONGEST_PART, end - at));
            char *slash = strchr(part, '/');
            const char *crate = slash ? crate_at(homes[i].has_registry ? slash + 1 : part) : NULL;
            if (crate && !strstr(list, arena_format(memory, " %s ", crate)))
                list = arena_format(memory, "%s%s ", list, crate);
        }
    }
    return list;
}

static const char *crates_of(symbols_module *module)
{
    binary *files = module->recorded.path ? module_files_of(module).files : NULL;
    const elf_section *constants =
        files && files->file ? elf_file_section(files->file, ".rodata") : NULL;
    if (!constants || !bytes_left(constants->stored))
        return "";
    arena memory = {0};
    const char *list = state_intern(module->owner, list_crates(&memory, constants->stored));
    arena_free(&memory);
    return list;
}

bool symbols_is_of_fetched_crate(symbols_module *module, const symbols_function *function)
{
    /* A trait's method reads "<crate::Type as Trait>::method". */
    const char *crate = function->name + strspn(function->name, "<");
    size_t length = strcspn(crate, ":<( ");
    if (!length || strncmp(crate + length, "::", 2) != 0)
        return false;
    if (!module->fetched_crates)
        module->fetched_crates = crates_of(module);
    for (const char *at = module->fetched_crates; (at = strchr(at, ' '));)
        if (strncmp(++at, crate, length) == 0 && at[length] == ' ')
            return true;
    return false;
}
