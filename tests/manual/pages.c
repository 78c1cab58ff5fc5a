/* Runs the manual. In a block marked "console", each line that starts with "$ " is a command, and
 * the lines after it are what it prints. All of a page's commands run in turn in one directory.
 *
 * Figures differ from run to run, so only words are compared: those of every line outside a table,
 * and of each table's heading and top row. */
#include <ctype.h>

#include "base/arena.h"
#include "support/command.h"

static arena memory;

/* Units, and what comes and goes with the machine and how busy it is. A load that is "mostly
 * matched" is within the same limits as one that is "matched". */
static bool is_figure(const char *word)
{
    static const char unstable[] = " ns us ms s k M G B KiB MiB System task-clock timer mostly ";
    if (strstr(unstable, arena_format(&memory, " %s ", word)))
        return true;
    bool is_band = strspn(word, "ABCDEF") == strlen(word); /* The letters of found phases. */
    return isdigit((unsigned char)*word) || is_band || !word[strspn(word, "_-./")] || *word == '/';
}

/* The stable words of a line, each with a space after it. The C library's inner functions are named
 * for the processor, so all are "__". */
static const char *words_of(const char *line)
{
    char *rest = arena_string(&memory, line);
    for (char *at = rest; *at; at++)
        *at = isalnum((unsigned char)*at) || strchr("_-./", *at) ? *at : ' ';
    const char *words = "";
    for (char *word; (word = strsep(&rest, " "));)
        if (!is_figure(word + (word[0] == '-' && word[1] != '-')))
            words = arena_format(&memory, "%s%s ", words, strncmp(word, "__", 2) ? word : "__");
    return words;
}

Test(manual, figures_may_differ_and_verdicts_may_not)
{
    const char *shown = words_of("cpu  0.97  1.0%  36.5 MiB  counted  matched");
    cr_expect_str_eq(words_of("cpu  1.20  0.4%  900 KiB  counted  mostly matched"), shown);
    cr_expect_str_neq(words_of("cpu  0.97  1.0%  36.5 MiB  counted  not reached"), shown);
    cr_expect_str_neq(words_of("(not sampled)"), words_of("(sampled)"));
}

/* Only a table has two spaces between its words. */
static bool is_in_table(const char *line)
{
    return strstr(line + strspn(line, " "), "  ");
}

typedef struct {
    const char *page, *command, *output;
    char *unread;  /* Of the output. */
    unsigned rows; /* Of the table that is being shown, with its heading. */
} example;

static void expect_line(example *shown, const char *line)
{
    shown->rows = is_in_table(line) ? shown->rows + 1 : 0;
    const char *words = words_of(line);
    if (shown->rows > 2 || !*words || strncmp(line, "...", 3) == 0)
        return;
    const char *found;
    do
        found = strsep(&shown->unread, "\n");
    while (found && shown->rows != 2 && strcmp(words_of(found), words) != 0);
    cr_assert(found && strcmp(words_of(found), words) == 0, "%s shows\n%s\nbut '%s' printed:\n%s",
              shown->page, line, shown->command, shown->output);
}

/* As after scripts/demo: the commands run in build/examples. */
static void enter_examples(void)
{
    allow_local_mpi();
    run_ok(
        "mkdir -p build/examples && ln -s $SOURCE/examples . && ln -s $BUILD/{lib,include} build"
        "&& find $BUILD/examples -maxdepth 1 -type f -perm -u+x -exec ln -s {} build/examples \\;");
}

static void run_page(const char *page)
{
    enter_examples();
    char *rest =
        arena_string(&memory, run_ok("sed -n '/^```console/,/^```$/p' $SOURCE/%s", page).out);
    example shown = {0};
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "$ ", 2) == 0) {
            const char *output = run_ok("cd build/examples && { %s\n} 2>&1", line + 2).out;
            shown = (example){page, line + 2, output, arena_string(&memory, output), 0};
        } else if (strncmp(line, "```", 3) != 0) {
            expect_line(&shown, line);
        }
    }
    cr_assert(shown.command, "%s has no commands", page);
}

/* clang-format off */
#define EACH_PAGE(DO)                                                                              \
    DO(readme, "README.md", "bash")                                                                \
    DO(hot_spots, "docs/hot-spots.md", "bash")                                                     \
    DO(servers, "docs/servers.md", "redis-check-rdb")                                              \
    DO(phases, "docs/phases.md", "bash")                                                           \
    DO(allocations, "docs/allocations.md", "bash") \
    DO(hot_paths, "docs/hot-paths.md", "valgrind")                                                 \
    DO(cache_misses, "docs/cache-misses.md", "valgrind")                                           \
    DO(load, "docs/load.md", "cc")                                                                 \
    DO(memory, "docs/reference/memory.md", "valgrind")                                             \
    DO(clusters, "docs/clusters.md", "mpicc.openmpi")                                              \
    DO(paths, "docs/reference/paths.md", "bash")                                                   \
    DO(cache_model, "docs/internals/cache-model.md", "valgrind")
/* clang-format on */

#define PAGE_TEST(name, page, needed)                                                              \
    Test(manual, name)                                                                             \
    {                                                                                              \
        require_program(needed);                                                                   \
        run_page(page);                                                                            \
    }
EACH_PAGE(PAGE_TEST)

Test(manual, every_page_with_a_session_is_run)
{
#define PAGE_NAME(name, page, needed) " " page
    outcome missed = run("cd $SOURCE && grep -rl '^```console' README.md docs |"
                         "grep -vxFf <(printf '%%s\\n' %s)",
                         EACH_PAGE(PAGE_NAME));
    cr_assert_str_empty(missed.out, "add to EACH_PAGE, or mark the blocks 'text':\n%s", missed.out);
}

/* Blocks marked "sh" name files that stand for the reader's own. With --help in place of the
 * program to run, a command checks the flags before it and does nothing. */
Test(manual, the_flags_of_the_other_commands_are_understood)
{
    outcome checked =
        run_ok("cd $SOURCE && sed -n '/^```sh/,/^```$/p' README.md $(find docs -name '*.md') |"
               "grep -E '^sect[ -]' | grep -v '\\[' | sed -E 's/ +(#|[|&>]|-- ).*//; /record|trace "
               "/s/ \\.\\/.*//' |"
               "while read -r line; do eval \"$line --help\" | grep -c ^usage: || exit; done");
    cr_assert_gt(strlen(checked.out), 2 * 20);
}
