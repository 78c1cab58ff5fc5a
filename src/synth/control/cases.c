#include "synth/control/cases.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/hash.h"
#include "output/output_file.h"
#include "output/table.h"
#include "synth/runtime/load.h"

/* Well above what MAX_CASES cases take, so a larger file is not ours. */
enum { LARGEST_FILE = 4 << 20 };

static char *copy_of(const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(memory_allocate(size, 1), string, size);
}

char *cases_default_directory(void)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    arena memory = {0};
    char *directory = cache && *cache == '/' ? copy_of(arena_format(&memory, "%s/sect", cache))
                      : home && *home ? copy_of(arena_format(&memory, "%s/.cache/sect", home))
                                      : NULL;
    arena_free(&memory);
    return directory;
}

/* Hosts with the same processor and kernel share their cases, as the nodes of a cluster do. */
static const char *machine_key(arena *memory)
{
    char line[256], *processor = "";
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !*processor && fgets(line, sizeof line, file))
        if (strstr(line, "model name") == line || strstr(line, "CPU part") == line) {
            const char *name = line + strcspn(line, ":");
            name += strspn(name, ": ");
            processor = arena_copy(memory, name, strcspn(name, "\n"));
        }
    if (file)
        fclose(file);
    struct utsname system = {0};
    uname(&system);
    return arena_format(memory, "%ld x %s %s, Linux %s", sysconf(_SC_NPROCESSORS_CONF),
                        system.machine, processor, system.release);
}

/* {"cpu": [target, offset], ...} */
static bool case_from_json(json_t *object, solved_case *solved)
{
    *solved = (solved_case){.targets = metrics_absent()};
    const char *name;
    json_t *pair;
    json_object_foreach(object, name, pair)
    {
        metric_id id = metric_find(name);
        if (id == METRIC_COUNT ||
            json_unpack(pair, "[FF]", &solved->targets.of[id], &solved->offsets.of[id]) ||
            fabs(solved->targets.of[id]) > metrics[id].largest ||
            fabs(solved->offsets.of[id]) > 100)
            return false;
    }
    return json_object_size(object) > 0;
}

static json_t *case_to_json(const solved_case *solved)
{
    json_t *object = json_object();
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (!isnan(solved->targets.of[id]))
            json_object_set_new(object, metrics[id].name,
                                json_pack("[ff]", solved->targets.of[id], solved->offsets.of[id]));
    return object;
}

static void read_cases(case_base *base)
{
    struct stat status;
    if (stat(base->path, &status) || !S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE)
        return;
    json_t *file = json_load_file(base->path, 0, NULL), *item, *key = table_json_string(base->key);
    size_t index;
    solved_case solved;
    if (json_equal(json_object_get(file, "key"), key))
        json_array_foreach(json_object_get(file, "cases"), index, item)
            if (case_from_json(item, &solved))
                cases_retain(base, &solved, NULL);
    json_decref(key);
    json_decref(file);
}

void cases_open(case_base *base, const char *directory, const char *meter)
{
    arena memory = {0};
    *base = (case_base){0};
    base->key = copy_of(arena_format(&memory, "%s; %s; generators %d", machine_key(&memory), meter,
                                     GENERATOR_VERSION));
    base->path = copy_of(arena_format(&memory, "%s/cases-%016" PRIx64 ".json", directory,
                                      hash_string(base->key, SIZE_MAX)));
    arena_free(&memory);
    read_cases(base);
}

static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* The name is ours, so a file that has it is ours to replace, however damaged. */
static bool is_anything(const char *start, size_t size)
{
    (void)start, (void)size;
    return true;
}

static bool refuse_save(const case_base *base, failure *why)
{
    return fail(why, "cannot write %s: give --cases DIR, or --no-cases", base->path);
}

bool cases_save(const case_base *base, failure *why)
{
    output_file file;
    if (!base->path || !base->cases.count)
        return true;
    make_parents(base->path);
    if (!output_file_open(&file, base->path,
                          &(output_kind){"a case base", .recognises = is_anything}, why))
        return refuse_save(base, why);
    json_t *cases = json_array();
    array_each(solved, &base->cases)
        json_array_append_new(cases, case_to_json(solved));
    json_t *whole = json_pack("{s:o, s:o}", "key", table_json_string(base->key), "cases", cases);
    json_dumpf(whole, file.stream, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(whole);
    return output_file_commit(&file, why) || refuse_save(base, why);
}

void cases_free(case_base *base)
{
    array_free(&base->cases);
    free(base->key);
    free(base->path);
    *base = (case_base){0};
}

static bool is_alike(const solved_case *solved, metric_set set)
{
    return metrics_present(&solved->targets) == set;
}

/* The variance of each target among the cases, and no less than what is negligible. */
static metric_values variances(const case_base *base, metric_set set)
{
    metric_values sums = {0}, squares = {0};
    double count = 0;
    array_each(solved, &base->cases) {
        if (!is_alike(solved, set))
            continue;
        count++;
        for (metric_id id = 0; id < METRIC_COUNT; id++) {
            sums.of[id] += solved->targets.of[id];
            squares.of[id] += pow(solved->targets.of[id], 2);
        }
    }
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        squares.of[id] = fmax(squares.of[id] / count - pow(sums.of[id] / count, 2),
                              pow(metrics[id].negligible, 2));
    return squares;
}

const solved_case *cases_nearest(const case_base *base, const metric_values *targets)
{
    metric_set set = metrics_present(targets);
    metric_values spread = variances(base, set);
    const solved_case *nearest = NULL;
    double least = INFINITY;
    array_each(solved, &base->cases) {
        double distance = 0;
        for (metric_id id = 0; id < METRIC_COUNT; id++)
            if (metric_in(set, id))
                distance += pow(solved->targets.of[id] - targets->of[id], 2) / spread.of[id];
        if (distance <= least && is_alike(solved, set)) {
            least = distance;
            nearest = solved;
        }
    }
    return nearest;
}

void cases_retain(case_base *base, const solved_case *solved, const solved_case *replaced)
{
    if (!replaced && base->cases.count == MAX_CASES)
        replaced = base->cases.items;
    if (replaced) {
        size_t index = (size_t)(replaced - base->cases.items);
        memmove(&base->cases.items[index], replaced + 1,
                (--base->cases.count - index) * sizeof *replaced);
    }
    array_push(&base->cases, *solved);
}
