#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "output/output_file.h"
#include "synth/model/model_file.h"
#include "synth/runtime/traffic.h"

static void write_choice(FILE *out, const char *key, const char *names, unsigned index)
{
    while (index--)
        names += strcspn(names, "|") + 1;
    fprintf(out, "  \"%s\": \"%.*s\",\n", key, (int)strcspn(names, "|"), names);
}

static void write_caches(FILE *out, const cache_setup *caches)
{
    if (!caches->ll.size)
        return;
    arena memory = {0};
    fprintf(out,
            "  \"caches\": {\"i1\": \"%s\", \"d1\": \"%s\", \"ll\": \"%s\", \"policy\": \"%s\"},\n",
            cache_shape_text(&memory, caches->i1), cache_shape_text(&memory, caches->d1),
            cache_shape_text(&memory, caches->ll), cache_policy_name(caches->policy));
    arena_free(&memory);
}

/* Six digits, or the whole part where that is longer. Nothing is negative, but a zero may be. */
static void write_member(FILE *out, unsigned *written, const char *key, double value)
{
    fprintf(out, value < 1e5 ? "%s\"%s\": %.6g" : "%s\"%s\": %.0f", (*written)++ ? ", " : "", key,
            fabs(value));
}

static void write_metrics(FILE *out, const char *key, const metric_values *values)
{
    unsigned written = 0;
    fprintf(out, "\"%s\": {", key);
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (isfinite(values->of[id]))
            write_member(out, &written, metrics[id].name, values->of[id]);
    fputc('}', out);
}

static void write_work(FILE *out, const model_slice *slice)
{
    unsigned written = 0;
    fputs("\"work\": {", out);
    for (generator_id id = 0; id < GENERATOR_COUNT; id++)
        if (slice->steps[id])
            write_member(out, &written, generators[id].name, (double)slice->steps[id]);
    for (traffic_id id = 0; id < TRAFFIC_COUNT; id++)
        if (slice->traffic.of[id] > 0)
            write_member(out, &written, traffic_names[id], slice->traffic.of[id]);
    if (slice->sleep > 0)
        write_member(out, &written, "sleep", slice->sleep);
    if (slice->memory)
        write_member(out, &written, "memory", (double)slice->memory);
    fputc('}', out);
}

static void write_slice(FILE *out, const model_slice *slice)
{
    static const char next_line[] = ",\n     ";
    if (slice->seconds > 0)
        fprintf(out, "    {\"seconds\": %.9g", slice->seconds);
    else
        fprintf(out, "    {\"instructions\": %" PRIu64, slice->instructions);
    if (slice->has_core)
        fprintf(out, ", \"core\": %u", slice->core);
    fprintf(out, ", \"threads\": %u, ", slice->threads);
    write_metrics(out, "targets", &slice->targets);
    if (metrics_present(&slice->background)) {
        fputs(next_line, out);
        write_metrics(out, "background", &slice->background);
    }
    if (slice->background_share > 0)
        fprintf(out, ", \"background_share\": %.6g", slice->background_share);
    if (slice->withheld > 0)
        fprintf(out, ", \"withheld\": %.6g", slice->withheld);
    fputs(next_line, out);
    write_work(out, slice);
    fputc('}', out);
}

static bool is_model(const char *start, size_t size)
{
    static const char mark[] = "\"" MODEL_FORMAT "\"";
    const char *found = memmem(start, size, mark, strlen(mark));
    /* Only a byte order mark and white space may come before the brace. */
    return found && start[strspn(start, "\xef\xbb\xbf \t\r\n")] == '{';
}

static const output_kind kind = {"a load model", .recognises = is_model};

bool model_file_may_write(const char *path, failure *why)
{
    /* Closing a named pipe would send its reader away. */
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return true;
    output_file file;
    if (!output_file_open(&file, path, &kind, why))
        return false;
    output_file_abandon(&file);
    return true;
}

bool model_file_write(const load_model *model, const char *path, failure *why)
{
    output_file file;
    if (!output_file_open(&file, path, &kind, why))
        return false;
    FILE *out = file.stream;
    fprintf(out, "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"generators\": %d,\n",
            MODEL_FORMAT, MODEL_VERSION, GENERATOR_VERSION);
    write_choice(out, "source", MODEL_SOURCE_NAMES, model->source);
    write_choice(out, "meter", METER_NAMES, model->meter);
    write_caches(out, &model->caches);
    fputs("  \"slices\": [", out);
    array_each(slice, &model->slices) {
        fputs(slice == model->slices.items ? "\n" : ",\n", out);
        write_slice(out, slice);
    }
    fputs("\n  ]\n}\n", out);
    return output_file_commit(&file, why);
}
