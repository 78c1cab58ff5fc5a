/* What the docs link to exists, and so does every page that the code names. */
#include <libgen.h>
#include <unistd.h>

#include "base/arena.h"
#include "support/command.h"

static arena memory;

/* An anchor is its heading in lower case, with dashes for spaces and no other punctuation. */
static bool has_anchor(const char *page, const char *anchor)
{
    return !run("sed -n 's/^#\\+ //p' '%s' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\\n-' | grep -qxF "
                "-e '%s'",
                page, anchor)
                .status;
}

/* `root` is the folder of the README. */
static void expect_whole_links(const char *root)
{
    char *rest = arena_string(
        &memory, run_ok("grep -rHoE --include='*.md' '\\]\\([^):]+\\)' %s/{*.md,docs,bench} |"
                        "sed -E 's/:\\]\\((.*)\\)$/\\n\\1/'",
                        root)
                     .out);
    size_t count = 0;
    for (char *page, *anchor; (page = strsep(&rest, "\n")) && (anchor = strsep(&rest, "\n"));
         count++) {
        const char *name = strsep(&anchor, "#"), *target = page;
        if (*name)
            target = arena_format(&memory, "%s/%s", dirname(arena_string(&memory, page)), name);
        cr_expect(access(target, R_OK) == 0 && (!anchor || has_anchor(target, anchor)),
                  "%s links to %s#%s", page, name, anchor ?: "");
    }
    cr_assert_gt(count, 50);
}

Test(manual, every_link_leads_somewhere)
{
    expect_whole_links("$SOURCE");
}

Test(manual, every_link_of_the_installed_copy_leads_somewhere)
{
    expect_whole_links("$BUILD/share/doc/sect");
}

/* `pages` is a shell pattern, relative to the folder of `index`. */
static void expect_listed(const char *index, const char *pages)
{
    outcome orphans =
        run_ok("index=$SOURCE/%s && cd \"${index%%/*}\" && for page in %s; do "
               "[ $page -ef \"$index\" ] || grep -qF \"($page)\" \"$index\" || echo $page; done",
               index, pages);
    cr_expect_str_empty(orphans.out, "%s does not list:\n%s", index, orphans.out);
}

Test(manual, every_page_is_listed)
{
    expect_listed("README.md", "CHANGELOG.md docs/*.md docs/reference/*.md docs/*/README.md");
    expect_listed("docs/internals/README.md", "*.md");
    expect_listed("docs/performance.md", "../bench/results/*.md");
}

Test(manual, every_path_that_is_named_exists)
{
    outcome gone = run_ok(
        "cd $SOURCE && { grep -rIhoE '\\b(docs|bench)/[a-z_/-]+\\.(md|png)' src include tests "
        "scripts bench "
        "examples packaging Makefile .ci; grep -rhoE --include='*.md' "
        "'`(src|scripts|examples|tests|bench)/[a-z0-9_./-]+`' README.md docs | tr -d '`'; } |"
        "sort -u | while read -r path; do [ -e $path ] || [ -e $path.c ] || echo $path; done");
    cr_assert_str_empty(gone.out, "these are named, and do not exist:\n%s", gone.out);
}
