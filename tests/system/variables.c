/* Traces programs whose accesses can be counted by hand, and counts by field through the library.
 */
#include "analysis/variables/variables.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/macros.h"
#include "support/command.h"

#define SAMPLES "$SOURCE/tests/programs/variables"

typedef struct {
    uint64_t reads, writes;
} counts;

enum { MAX_FIELDS = 4096 };

static arena memory;
static variables *all;
static counts by_field[MAX_FIELDS];
static uint64_t longest_life[MAX_FIELDS]; /* By variable. */

static void count_batch(variables_tracker *tracker, const trace_event *event)
{
    const variables_hit *hit = variables_attribute(tracker, event);
    cr_assert(variables_field_count(all) <= MAX_FIELDS);
    for (size_t i = 0; i < event->batch.count; i++) {
        const trace_block *block = event->batch.executions[i].block;
        for (uint32_t j = 0; j < block->access_count; j++, hit++) {
            if (variables_field_at(all, hit->field)->variable->index != hit->variable)
                cr_assert_fail("a field of another variable");
            counts *each = &by_field[hit->field];
            ++*(block->accesses[j].kind == TRACE_WRITE ? &each->writes : &each->reads);
        }
    }
}

static void count(const char *flags, const char *given_type)
{
    require_tracer();
    run_ok("rm -rf out; sect trace -o out %s ./app", flags);
    failure why;
    trace *whole = trace_open("out", &why);
    cr_assert(whole, "%s", why.text);
    all = variables_open(symbols_open(&(symbols_options){.detail = SYMBOLS_LINES}, &why),
                         &(variables_options){true, &given_type, given_type != NULL}, &why);
    memset(by_field, 0, sizeof by_field);
    trace_reader *reader = trace_reader_open(whole, 0);
    variables_tracker *tracker = variables_track(all, reader);
    for (const trace_event *event; (event = trace_next(reader));) {
        const variables_block *block = variables_follow(tracker, event);
        if (event->kind == TRACE_BATCH)
            count_batch(tracker, event);
        else if (block && block->variable < MAX_FIELDS)
            longest_life[block->variable] =
                MAX(longest_life[block->variable], event->instructions - block->born);
    }
    variables_tracker_close(tracker);
}

/* "heap.c:42 NAME", for the line that ends with a comment of `mark`. */
static const char *site(const char *file, const char *mark, const char *name)
{
    const char *line =
        run_ok("grep -nE '(/\\*|!) %s( \\*/)?$' " SAMPLES "/*/%s | cut -d: -f1 | tr -d '\\n'", mark,
               file)
            .out;
    return arena_format(&memory, "%s:%s%s%s", file, line, *name ? " " : "", name);
}

static const char *listing(void)
{
    const char *lines = "";
    for (size_t i = 0; i < variables_field_count(all); i++) {
        const variables_field *field = variables_field_at(all, i);
        if (field->variable->module && !strcmp(field->variable->module, "app"))
            lines = arena_format(&memory, "%s%s %" PRIu64 " %" PRIu64 "\n", lines, field->name,
                                 by_field[i].reads, by_field[i].writes);
    }
    return lines;
}

/* One '*' in the pattern stands for any text. */
static bool is_match(const char *name, const char *pattern)
{
    size_t head = strcspn(pattern, "*"), tail = strlen(pattern) - head - 1;
    if (!pattern[head])
        return !strcmp(name, pattern);
    return strlen(name) >= head + tail && !strncmp(name, pattern, head) &&
           !strcmp(name + strlen(name) - tail, pattern + head + 1);
}

/* The field of that name with just those counts. */
static const variables_field *expect(variables_scope scope, const char *name, uint64_t reads,
                                     uint64_t writes)
{
    for (size_t i = 0; i < variables_field_count(all); i++) {
        const variables_field *field = variables_field_at(all, i);
        if (field->variable->scope == scope && is_match(field->name, name) &&
            by_field[i].reads == reads && by_field[i].writes == writes)
            return field;
    }
    cr_assert_fail("no '%s' with %" PRIu64 " reads and %" PRIu64 " writes in:\n%s", name, reads,
                   writes, listing());
    return NULL;
}

static void expect_c_statics(void)
{
    expect(SCOPE_GLOBAL, "grid[].cells[].mass", 0, 1);
    expect(SCOPE_GLOBAL, "grid[].cells[].tag", 50, 0);
    expect(SCOPE_GLOBAL, "grid[].id", 0, 5);
    expect(SCOPE_GLOBAL, "matrix[][]", 0, 6);
    expect(SCOPE_GLOBAL, "particles[].mass", 0, 20);
    assert_contains(expect(SCOPE_GLOBAL, "counter", 7, 0)->variable->file, "main.c");
    assert_contains(expect(SCOPE_GLOBAL, "counter", 0, 8)->variable->file, "other.c");
    cr_assert_str_eq(expect(SCOPE_GLOBAL, "calls", 0, 9)->variable->function, "use_globals");
    expect(SCOPE_GLOBAL, "mixed.{low|high}", 1, 0);
    expect(SCOPE_GLOBAL, "mixed.alone", 0, 1);
    expect(SCOPE_GLOBAL, "mixed.(padding)", 0, 1);
    expect(SCOPE_GLOBAL, "mixed.{narrow|wide}", 0, 1);
    expect(SCOPE_TLS, "own.read", 4, 0);
    expect(SCOPE_TLS, "own.written", 0, 11);
}

static void expect_c_locals(void)
{
    cr_assert_str_eq(expect(SCOPE_STACK, "owned[].mass", 0, 3)->variable->function, "use_stack");
    cr_assert_str_eq(expect(SCOPE_STACK, "inner[]", 1, 12)->variable->function, "inlined");
    expect(SCOPE_STACK, "lent[]", 0, 13);
    expect(SCOPE_STACK, "early[]", 0, 14);
    expect(SCOPE_STACK, "late[]", 0, 15);
    expect(SCOPE_STACK, "aligned[]", 1, 16);
    expect(SCOPE_STACK, "fixed[]", 0, 17);
    expect(SCOPE_STACK, "growing", 0, 18);
    expect(SCOPE_STACK, "in_leaf[]", 0, 9);
    expect(SCOPE_STACK, "level[]", 0, 2 * 21);
    expect(SCOPE_STACK, "far[]", 0, 19);
}

static void expect_c_heap(void)
{
    expect(SCOPE_HEAP, site("heap.c", "local", "local[].mass"), 0, 23);
    expect(SCOPE_HEAP, site("heap.c", "global", "kept[].mass"), 0, 5);
    expect(SCOPE_HEAP, site("heap.c", "wrapped", "wrapped[].mass"), 0, 24);
    expect(SCOPE_HEAP, site("heap.c", "flexible", "message[].words[]"), 0, 25);
    expect(SCOPE_HEAP, site("heap.c", "aligned", "lined_up[].mass"), 0, 26);
    expect(SCOPE_HEAP, site("heap.c", "mapped", "mapped[].mass"), 0, 27);
    expect(SCOPE_HEAP, site("heap.c", "untyped", "hidden"), 0, 28);
    expect(SCOPE_HEAP, site("heap.c", "list", "node[].value"), 0, 21);
    expect(SCOPE_HEAP, site("heap.c", "list", "node[].next"), 21, 21);
    expect(SCOPE_HEAP, site("heap.c", "rows", "filled->rows[][]"), 0, 4 * 22);
}

static void check_c(const char *compiler, const char *flags)
{
    require_program(compiler);
    run_ok("%s %s -pthread " SAMPLES "/c/*.c -o app", compiler, flags);
    count("", NULL);
    expect_c_statics();
    expect_c_locals();
    expect_c_heap();
}

static void check_cxx(const char *compiler, const char *flags)
{
    require_program(compiler);
    run_ok("%s -g %s " SAMPLES "/cxx/main.cc -o app", compiler, flags);
    count("", NULL);
    expect(SCOPE_GLOBAL, "physics::bodies[].mass", 0, 6);
    expect(SCOPE_GLOBAL, "physics::World::steps", 0, 31);
    expect(SCOPE_GLOBAL, "ball.id", 0, 1);
    expect(SCOPE_GLOBAL, "ball.Shape::size", 0, 1);
    expect(SCOPE_GLOBAL, "ball.size", 1, 0);
    expect(SCOPE_HEAP, site("main.cc", "vector", "many[].mass"), 0, 32);
    expect(SCOPE_HEAP, site("main.cc", "map", "*._M_storage.second.mass"), 0, 37);
    expect(SCOPE_HEAP, site("main.cc", "new", "one[].mass"), 0, 33);
    expect(SCOPE_HEAP, site("main.cc", "counted", "counted[].value"), 0, 34);
    expect(SCOPE_HEAP, site("main.cc", "member", "World::heights[]"), 0, 35);
    expect(SCOPE_HEAP, site("main.cc", "derived", "shape[].id"), 36, 0);
}

static void check_fortran(const char *compiler, const char *flags)
{
    require_program(compiler);
    run_ok("%s -g %s " SAMPLES "/fortran/main.f90 -o app", compiler, flags);
    count("", NULL);
    expect(SCOPE_GLOBAL, "state::field(:,:)", 0, 1);
    /* When it optimises, gfortran gives no locations in a common block. */
    expect(SCOPE_GLOBAL, strcmp(flags, "-O0") ? "block_" : "second(:)", 0, 1);
    expect(SCOPE_GLOBAL, "state::particles(:)%mass", 0, 10);
    expect(SCOPE_HEAP, site("main.f90", "cloud", "state::cloud(:)%mass"), 0, 41);
    expect(SCOPE_HEAP, site("main.f90", "plane", "plane(:)"), 0, 40);
    expect(SCOPE_HEAP, site("main.f90", "component", "m%heights(:)"), 0, 39);
    const char *lines = run_ok("sect-mem dump out | cut -f 7").out;
    assert_contains(lines, "\nstate::field(-1,3)\n");
    assert_contains(lines, "\nstate::particles(10)%mass\n");
    assert_contains(lines, " state::cloud(+40)%mass\n");
}

#define EXACT(name, check, compiler, flags)                                                        \
    Test(variables, counts_are_exact_in_##name)                                                    \
    {                                                                                              \
        check(compiler, flags);                                                                    \
    }

EXACT(c_gcc_O0, check_c, "gcc", "-O0 -gdwarf-5")
EXACT(c_gcc_O2, check_c, "gcc", "-O2 -gdwarf-5")
EXACT(c_gcc_O2_dwarf_4_without_pie, check_c, "gcc", "-O2 -gdwarf-4 -fno-pie -no-pie")
EXACT(c_gcc_O2_split, check_c, "gcc", "-O2 -g -gsplit-dwarf")
EXACT(c_clang_O0, check_c, "clang", "-O0 -gdwarf-4")
EXACT(c_clang_O2, check_c, "clang", "-O2 -gdwarf-5")
EXACT(c_clang_O2_dwarf_4_split, check_c, "clang", "-O2 -gdwarf-4 -gsplit-dwarf")
EXACT(cxx_gcc_O0, check_cxx, "g++", "-O0")
EXACT(cxx_gcc_O2, check_cxx, "g++", "-O2")
EXACT(cxx_clang_O0, check_cxx, "clang++", "-O0")
EXACT(cxx_clang_O2, check_cxx, "clang++", "-O2")
EXACT(fortran_O0, check_fortran, "gfortran", "-O0")
EXACT(fortran_O2, check_fortran, "gfortran", "-O2")

#define BUILD_C(flags) run_ok("gcc -O2 " flags " -pthread " SAMPLES "/c/*.c -o app")

Test(variables, blocks_made_before_tracing_starts_have_their_fields)
{
    BUILD_C("-g");
    count("--function write_masses", NULL);
    expect(SCOPE_HEAP, site("heap.c", "local", "local[].mass"), 0, 23);
    expect(SCOPE_STACK, "owned[].mass", 0, 3);
}

Test(variables, a_given_type_gives_fields)
{
    BUILD_C("-g");
    count("", arena_format(&memory, "%s=struct particle", site("heap.c", "untyped", "")));
    expect(SCOPE_HEAP, site("heap.c", "untyped", "hidden[].mass"), 0, 28);
}

Test(variables, a_symbol_table_alone_names_statics)
{
    BUILD_C("");
    count("", NULL);
    cr_assert_eq(expect(SCOPE_GLOBAL, "particles", 0, 20)->variable->size, 20 * 24);
    expect(SCOPE_GLOBAL, "grid", 50, 6);
    cr_assert_str_eq(expect(SCOPE_GLOBAL, "counter", 0, 8)->variable->file, "other.c");
    assert_contains(listing(), "\nuse_heap+0x");
}

Test(variables, layouts_and_lifetimes_are_told)
{
    BUILD_C("-g");
    count("", NULL);
    const variables_field *mass = expect(SCOPE_GLOBAL, "particles[].mass", 0, 20);
    const data_type *array = mass->variable->type, *particle = array->element;
    cr_assert(array->count == 20 && particle->size == 24 && particle->alignment == 8);
    cr_assert(mass->offset == 8 && mass->size == 8 && mass->member == &particle->members[1]);
    const data_member *id = &particle->members[2];
    cr_assert(particle->member_count == 3 && id->offset == 16 && id->size == 4 &&
              id->alignment == 4);
    uint64_t linked = strtoull(run_ok("nm app | grep ' particles$'").out, NULL, 16);
    cr_assert_eq(mass->variable->address % 4096, linked % 4096);

    const variables_variable *list =
        expect(SCOPE_HEAP, site("heap.c", "list", "node[].value"), 0, 21)->variable;
    cr_assert(list->block_count == 21 && list->size == 16 && list->peak_bytes == 21 * 16);
    /* The first node is the last to be freed, and each of the others takes a call to make and free.
     */
    cr_assert_gt(longest_life[list->index], 2 * 20 * 10);
}
