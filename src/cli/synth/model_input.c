#include "cli/synth/model_input.h"

#include <glob.h>
#include <sys/stat.h>

#include "analysis/run_directory.h"
#include "base/clock.h"
#include "cli/common/message.h"
#include "synth/model/model_file.h"
#include "synth/playing.h"
#include "synth/reshape.h"

static const double LEAST_FACTOR = 1e-6, MOST_FACTOR = 1e6;

/* "2", "0.5", "2x" or "50%". */
static double read_factor(const char *name, const char *typed)
{
    char *end = "";
    double factor = typed ? strtod(typed, &end) : 1;
    factor /= *end == '%' ? 100 : 1;
    end += *end == '%' || *end == 'x';
    if (*end || !(factor >= LEAST_FACTOR && factor <= MOST_FACTOR))
        usage_error("--%s cannot be '%s': give a factor from %g to %g, such as 0.5 or 2", name,
                    typed, LEAST_FACTOR, MOST_FACTOR);
    return factor;
}

void model_input_check(reshape_options *options)
{
    options->speed_factor = read_factor("speed", options->speed);
    options->scale_factor = read_factor("scale", options->scale);
}

static const char *find_newest(arena *memory)
{
    glob_t found = {0};
    const char *newest = NULL;
    uint64_t latest_ns = 0;
    glob("*.json", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode) &&
            clock_ns_of(status.st_mtim) >= latest_ns && model_file_is_at(found.gl_pathv[i])) {
            latest_ns = clock_ns_of(status.st_mtim);
            newest = arena_string(memory, found.gl_pathv[i]);
        }
    }
    globfree(&found);
    return newest;
}

bool model_input_open(load_model *model, const char **path, const reshape_options *options,
                      bool to_hold, arena *memory, failure *why)
{
    if (!*path) {
        if (!(*path = find_newest(memory)))
            return fail(why, "there is no load model here: make one with 'sect-synth fit'");
        message_print("reading %s, the newest load model here", *path);
    }
    const run_kind *kind = run_directory_kind(*path);
    if (kind)
        return fail(why, "%s is a %s: first make a load model of it with 'sect-synth fit %s'",
                    *path, kind->noun, *path);
    if (!model_file_read(model, *path, why))
        return false;
    if (!(to_hold && model_is_timed(model)) && !playing_has_work(model))
        return fail(why, "%s has targets and no work: first run 'sect-synth fit %s -o %s'", *path,
                    *path, *path);
    if (options->is_static)
        reshape_static(model);
    return reshape_resize(model, options->speed_factor, options->scale_factor, why);
}
