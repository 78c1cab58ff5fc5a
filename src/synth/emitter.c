#include "synth/emitter.h"

#include <inttypes.h>
#include <string.h>

#include "synth/runtime/traffic.h"

/* Made by synth.mk. */
extern const char runtime_types[], runtime_player[];

enum { LINE_WIDTH = 100, INDENT = 5 };

static const char TITLE[] = "/* A synthetic load, written by sect-synth.";
static const char HEAD[] =
    " It holds no code or data of the program that it imitates.\n"
    " *\n"
    " *     cc -O2 -pthread load.c -o load\n"
    " *     ./load              does a fixed amount of work, which takes "
    "longer on a slower machine\n"
    "%s"
    " *     ./load --repeat N   plays it N times, or for ever with 0\n"
    " *     ./load --scratch D  keeps its scratch file, if it needs one, in the "
    "directory D\n"
    " *\n"
    " * For Linux on x86-64 or aarch64, with gcc or clang. It is under the "
    "MIT licence, as sect is. */\n"
    "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n\n";
static const char HOLD[] =
    " *     ./load --hold       keeps the times, and targets of each slice instead\n";

/* Writes the fields of an initialiser, wrapping lines at LINE_WIDTH. */
typedef struct {
    FILE *out;
    size_t column;
} lines;

static void add_field(lines *self, const char *name, double value, int digits)
{
    char field[96];
    if (value == 0)
        return;
    size_t length = (size_t)snprintf(field, sizeof field, "%s = %.*g,", name, digits, value);
    if (self->column + length + 3 > LINE_WIDTH) {
        fprintf(self->out, "\n%*s", INDENT - 1, "");
        self->column = INDENT - 1;
    }
    fprintf(self->out, " %s", field);
    self->column += length + 1;
}

/* An element of an array, whose index is a name in capitals. */
static void add_element(lines *self, const char *array, const char *index, double value, int digits)
{
    char name[48];
    snprintf(name, sizeof name, "%s[%s]", array, index);
    for (char *letter = strchr(name, '['); *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    add_field(self, name, value, digits);
}

static void write_slice(const load_slice *slice, FILE *out)
{
    /* Significant digits: for counts, which must be exact, and for rates and times. */
    enum { WHOLE = 17, ENOUGH = 9 };
    lines fields = {out, (size_t)fprintf(out, "    {.threads = %u,", slice->threads)};
    add_field(&fields, ".core", slice->core, WHOLE);
    add_field(&fields, ".seconds", slice->seconds, ENOUGH);
    add_field(&fields, ".cpu", slice->cpu, ENOUGH);
    add_field(&fields, ".system", slice->system, ENOUGH);
    add_field(&fields, ".faults", slice->faults, ENOUGH);
    add_field(&fields, ".rss", (double)(uint64_t)slice->rss, WHOLE);
    add_field(&fields, ".sleep", slice->sleep, ENOUGH);
    add_field(&fields, ".memory", (double)slice->memory, WHOLE);
    for (int id = 0; id < GENERATOR_COUNT; id++)
        add_element(&fields, ".steps", generators[id].name, (double)slice->steps[id], WHOLE);
    for (int id = 0; id < TRAFFIC_COUNT; id++) {
        add_element(&fields, ".traffic.of", traffic_names[id], slice->traffic.of[id], WHOLE);
        add_element(&fields, ".rates.of", traffic_names[id], slice->rates.of[id], ENOUGH);
    }
    fputs("},\n", out);
}

void emitter_write(const load *whole, FILE *out)
{
    const load_caches *caches = &whole->caches;
    fputs(TITLE, out);
    fprintf(out, HEAD, whole->slices[0].seconds > 0 ? HOLD : "");
    fputs(runtime_types, out);
    fputs("static const load_slice slices[] = {\n", out);
    for (size_t i = 0; i < whole->slice_count; i++)
        write_slice(&whole->slices[i], out);
    fprintf(out,
            "};\n\nstatic const load fitted = {\n"
            "    .caches = {.i1 = %" PRIu64 ", .d1 = %" PRIu64 ", .ll = %" PRIu64
            ", .line = %" PRIu64 "},\n"
            "    .slices = slices,\n"
            "    .slice_count = sizeof slices / sizeof *slices,\n"
            "    .core_count = %u,\n    .has_traffic = %s,\n};\n\n",
            caches->i1, caches->d1, caches->ll, caches->line, whole->core_count,
            whole->has_traffic ? "true" : "false");
    fputs(runtime_player, out);
    fputs("int main(int argc, char **argv)\n{\n    return load_main(&fitted, argc, argv);\n}\n",
          out);
}

bool emitter_recognises(const char *start, size_t size)
{
    return size >= strlen(TITLE) && memcmp(start, TITLE, strlen(TITLE)) == 0;
}
