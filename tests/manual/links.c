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

Test(manual, every_link_leads_somewhere)
{
    char *rest = arena_string(
        &memory, run_ok("grep -rHoE --include='*.md' '\\]\\([^):]+\\)' $SOURCE/{README.md,docs} |"
                        "sed -E 's/:\\]\\((.*)\\)$/\\n\\1/'")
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

Test(manual, every_page_is_linked_from_the_readme)
{
    outcome orphans = run_ok("cd $SOURCE && for page in $(find docs -name '*.md'); do "
                             "grep -qF \"($page)\" README.md || echo $page; done");
    cr_assert_str_empty(orphans.out, "the README does not list:\n%s", orphans.out);
}

Test(manual, every_path_that_is_named_exists)
{
    outcome gone = run_ok(
        "cd $SOURCE && { grep -rIhoE '\\bdocs/[a-z/-]+\\.(md|png)' src include tests scripts bench "
        "examples Makefile .ci; grep -rhoE --include='*.md' "
        "'`(src|scripts|examples|tests|bench)/[a-z0-9_./-]+`' README.md docs | tr -d '`'; } |"
        "sort -u | while read -r path; do [ -e $path ] || [ -e $path.c ] || echo $path; done");
    cr_assert_str_empty(gone.out, "these are named, and do not exist:\n%s", gone.out);
}
