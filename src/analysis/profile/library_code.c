#include "analysis/profile/library_code.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/short_name.h"

/* These are patterns for fnmatch(). A system's directories are known by where they start. */
static const char *const system_paths[] = {
    "/usr/*",       "/lib/*",        "/lib64/*",     "/bin/*",       "/sbin/*",
    "/nix/store/*", "/gnu/store/*",  "/snap/*",      "/opt/intel/*", "/opt/rh/*",
    "/opt/cray/*",  "/opt/nvidia/*", "/opt/rocm*/*", "/opt/arm/*",   NULL};

/* Containers keep the user's project here. */
static const char *const project_paths[] = {"/usr/src/*", "/usr/local/src/*", NULL};

static const char *const dependency_paths[] = {
    /* Compilers and their runtimes, wherever they were installed or built. */
    "*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*", "*/libstdc++-v3/*", "*/libgcc/*",
    "*/libgfortran/*", "*/libgomp/*", "*/sysdeps/*", "*/sysroot/*", "/rustc/*", "/rust/deps/*",
    "/usr/src/rustc-*", "*/rustlib/*", "*/.rustup/*",
    /* Package managers. */
    "*cargo/registry/*", "*cargo/git/*", "*/conda/*", "*/.conda/*", "*/conda-bld/*",
    "*/miniconda*/*", "*/anaconda*/*", "*/miniforge*/*", "*/mambaforge/*", "*/micromamba/*",
    "*/.pixi/*", "*/opt/spack/*", "*/spack-stage*/*", "*/vcpkg/*", "*/vcpkg_installed/*",
    "*/.conan/*", "*/.conan2/*", "*/site-packages/*", "*/node_modules/*", "*/go/pkg/mod/*",
    /* Where projects keep what they fetched. */
    "*/_deps/*", "*/third_party/*", "*/vendor/*",
    /* sect's own. */
    "*/sect.h", "*/sect.f90", "*/libsect.so*", "*/libsect-*.so*", NULL};

/* Conda and Spack install anywhere, and leave one of these at the top. */
static const char *const prefix_marks[] = {"conda-meta/history", ".spack/spec.json", NULL};

/* Of bare names. */
static const char *const library_names[] = {
    "*@plt", "_start", "__*", "_[A-Z]*", "_gfortran*", "GOMP_*", "gomp_*", "operator new*",
    "operator delete*",
    /* C++ libraries that are mostly headers. */
    "std::*", "boost::*", "absl::*", "fmt::*", "nlohmann::*", "Eigen::*", "Kokkos::*", "tbb::*",
    /* Rust's, whose methods of traits read "<Type as Trait>::method". */
    "core::*", "alloc::*", "hashbrown::*", "<std::*", "<core::*", "<alloc::*", "<hashbrown::*",
    "<+([A-Za-z0-9])[ >]*", "<&*", "<\\[*", NULL};

static const char *const runtime_modules[] = {
    "libc.so*",   "libc-*.so", "libpthread*", "ld-*.so*",  "libsect*", "libstdc++.so*",
    "libc++.so*", "libgomp*",  "libomp*",     "libiomp5*", NULL};

static const char *const runtime_sources[] = {"*/include/c++/*", "/rustc/*", "/usr/src/rustc-*",
                                              NULL};

/* Of bare names. */
static const char *const runtime_names[] = {"_start",
                                            "__libc_start*",
                                            "start_thread",
                                            "clone",
                                            "clone3",
                                            "__clone*",
                                            "thread_start",
                                            "execute_native_thread_routine",
                                            "__rust_try",
                                            "std::*",
                                            "core::*",
                                            "<std::*",
                                            "<core::*",
                                            "<alloc::*",
                                            NULL};

static bool matches_any(const char *const *patterns, const char *string)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, string, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static bool is_under_marked_prefix(const char *path)
{
    arena memory = {0};
    bool found = false;
    for (const char *end = path; *path == '/' && !found && (end = strchr(end + 1, '/'));)
        for (const char *const *mark = prefix_marks; *mark; mark++)
            found |=
                !access(arena_format(&memory, "%.*s/%s", (int)(end - path), path, *mark), F_OK);
    arena_free(&memory);
    return found;
}

bool library_holds_path(const char *path)
{
    return (matches_any(system_paths, path) && !matches_any(project_paths, path)) ||
           matches_any(dependency_paths, path) || is_under_marked_prefix(path);
}

static bool has_bare_name(const symbols_function *function, const char *const *patterns)
{
    arena memory = {0};
    bool found = matches_any(patterns, short_name_bare(&memory, function->name));
    arena_free(&memory);
    return found;
}

bool library_has_name(const symbols_function *function)
{
    return has_bare_name(function, library_names);
}

/* "Order::Order", "Order::~Order" or "Order::operator=". */
static bool is_special_member(const char *bare)
{
    const char *last = bare, *before = NULL;
    for (const char *at = bare; (at = strstr(at, "::")); last = at += 2)
        before = last;
    return *last == '~' || strcmp(last, "operator=") == 0 ||
           (before && strlen(last) == (size_t)(last - 2 - before) &&
            strncmp(before, last, strlen(last)) == 0);
}

/* Rust's debug information does not tell what was derived, and nearly every Clone is. */
bool library_is_generated(const symbols_function *function)
{
    arena memory = {0};
    bool found =
        strstr(function->name, " as core::clone::Clone>::clone") ||
        (function->is_artificial && is_special_member(short_name_bare(&memory, function->name)));
    arena_free(&memory);
    return found;
}

const char *library_call_name(arena *memory, const symbols_function *function)
{
    const char *stub = strstr(function->name, "@plt");
    return short_name_bare(
        memory, stub ? arena_copy(memory, function->name, (size_t)(stub - function->name))
                     : function->name);
}

const char *library_imported_call(arena *memory, code_names *names, uint32_t location)
{
    const recording_location *site = &names->run->locations.items[location];
    const char *name =
        symbols_imported_call(code_names_module(names, site->module), site->address, memory);
    return name ? short_name_bare(memory, name) : NULL;
}

start_role library_start_role(const symbols_function *function)
{
    if (strncmp(function->name, "std::rt::lang_start", strlen("std::rt::lang_start")) == 0)
        return START_ENTRY;
    bool is_runtime = matches_any(runtime_modules, function->module) ||
                      (function->file && matches_any(runtime_sources, function->file)) ||
                      has_bare_name(function, runtime_names);
    return is_runtime ? START_RUNTIME : START_PROGRAM;
}
