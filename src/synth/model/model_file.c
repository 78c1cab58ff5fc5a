#include "synth/model/model_file.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "synth/model/cores.h"
#include "synth/model/json_place.h"
#include "synth/model/quantity.h"
#include "synth/runtime/traffic.h"

/* More than any slice can have. */
enum {
    BRACKETS_IN_SLICE = 5,
    COMMAS_IN_SLICE = 2 * METRIC_COUNT + GENERATOR_COUNT + TRAFFIC_COUNT + 16
};

/* Each reader leaves its result as it is when the key is absent. */

static double parse_with_unit(const char *typed, quantity_kind kind)
{
    char *unit;
    double number = strtod(typed, &unit);
    if (unit == typed || unit > typed + strspn(typed, "0123456789.eE+-"))
        return NAN;
    return number * quantity_unit(kind, unit + (*unit == ' '));
}

static bool read_number(const json_place *object, const char *key, quantity range, double *result)
{
    json_place place = place_member(object, key);
    if (!place.value)
        return true;
    const char *typed = json_string_value(place.value);
    double value = json_is_number(place.value) ? json_number_value(place.value)
                   : typed                     ? parse_with_unit(typed, range.kind)
                                               : NAN;
    if (quantity_allows(range, value)) {
        *result = fabs(value);
        return true;
    }
    arena *memory = &place.input->memory;
    const char *shown = typed ? arena_format(memory, "\"%s\"", input_excerpt(place.input, typed))
                        : isnan(value) ? "no number"
                                       : arena_format(memory, "%.16g", value);
    return place_refuse(&place, "\"%s\" is %s: give %s", key, shown,
                        quantity_describe(memory, range));
}

static bool read_count(const json_place *object, const char *key, quantity range, uint64_t *result)
{
    double value = (double)*result;
    bool is_read = read_number(object, key, range, &value);
    *result = (uint64_t)round(value);
    return is_read;
}

/* `names` are separated by bars. */
static bool read_choice(const json_place *object, const char *key, const char *names,
                        unsigned *result)
{
    json_place place = place_member(object, key);
    if (!place.value)
        return true;
    const char *typed = json_string_value(place.value) ?: "", *name = names;
    for (*result = 0; *name; ++*result) {
        size_t length = strcspn(name, "|");
        if (strlen(typed) == length && !strncasecmp(typed, name, length))
            return true;
        name += length + (name[length] == '|');
    }
    return place_refuse(&place, "unknown \"%s\": give one of %s, in quotes", key, names);
}

static bool read_metrics(const json_place *slice, const char *key, bool is_timed,
                         metric_values *values)
{
    json_place object = place_member(slice, key);
    const char *keys[METRIC_COUNT];
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        keys[id] = metrics[id].name;
    if (!place_expect_object(&object, keys, METRIC_COUNT))
        return false;
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        json_place place = place_member(&object, keys[id]);
        if (place.value && !is_timed && !metric_is_ratio(id))
            return place_refuse(&place,
                                "a slice of \"instructions\" has only ratios: remove \"%s\", or "
                                "give the slices \"seconds\"",
                                keys[id]);
        if (!read_number(&object, keys[id], quantity_of_metric(id), &values->of[id]))
            return false;
    }
    return true;
}

static bool read_work(const json_place *parent, model_slice *slice)
{
    json_place work = place_member(parent, "work");
    const char *keys[GENERATOR_COUNT + TRAFFIC_COUNT + 2] = {
        [GENERATOR_COUNT + TRAFFIC_COUNT] = "sleep", "memory"};
    for (generator_id id = 0; id < GENERATOR_COUNT; id++)
        keys[id] = generators[id].name;
    memcpy(&keys[GENERATOR_COUNT], traffic_names, sizeof traffic_names);
    bool is_read = place_expect_object(&work, keys, COUNT_OF(keys));
    for (traffic_id id = 0; is_read && id < TRAFFIC_COUNT; id++)
        is_read = read_number(&work, traffic_names[id], (quantity){IN_WHOLE_NUMBER, 0, MAX_COUNT},
                              &slice->traffic.of[id]);
    for (generator_id id = 0; is_read && id < GENERATOR_COUNT; id++)
        is_read = read_count(&work, keys[id], (quantity){IN_WHOLE_NUMBER, 0, MAX_COUNT},
                             &slice->steps[id]);
    return is_read &&
           read_number(&work, "sleep", (quantity){IN_SECONDS, 0, MAX_SECONDS}, &slice->sleep) &&
           read_count(&work, "memory", quantity_of_metric(METRIC_RSS), &slice->memory);
}

static bool read_length(const json_place *place, const load_model *model, model_slice *slice)
{
    if (!read_number(place, "seconds", quantity_of_seconds, &slice->seconds) ||
        !read_count(place, "instructions", (quantity){IN_WHOLE_NUMBER, 1, MAX_COUNT},
                    &slice->instructions))
        return false;
    bool is_timed = slice->seconds > 0;
    if (is_timed == (slice->instructions > 0))
        return place_refuse(place, "a slice has one length: give \"seconds\" or \"instructions\"%s",
                            is_timed ? ", not both" : "");
    if (model->slices.count && is_timed != model_is_timed(model))
        return place_refuse(place, "slices mix two kinds of length: give \"%s\", as the first does",
                            is_timed ? "instructions" : "seconds");
    return true;
}

static bool read_threads(const json_place *place, model_slice *slice)
{
    slice->has_core = place_member(place, "core").value;
    uint64_t threads = quantity_default_threads(slice), core = 0;
    if (!read_count(place, "threads", quantity_of_threads, &threads) ||
        !read_count(place, "core", quantity_of_core, &core))
        return false;
    slice->core = (unsigned)core;
    slice->threads = (unsigned)threads;
    failure conflict;
    metric_id id = quantity_find_conflict(slice, &conflict);
    if (id == METRIC_COUNT)
        return true;
    json_place targets = place_member(place, "targets");
    json_place target = place_member(&targets, metrics[id].name);
    return place_refuse(&target, "%s", conflict.text);
}

static bool read_slice(const json_place *place, const load_model *model, model_slice *slice)
{
    static const char *const keys[] = {"seconds",  "instructions", "threads",
                                       "targets",  "background",   "background_share",
                                       "withheld", "core",         "work"};
    return place_expect_object(place, keys, COUNT_OF(keys)) && read_length(place, model, slice) &&
           read_metrics(place, "targets", slice->seconds > 0, &slice->targets) &&
           read_metrics(place, "background", slice->seconds > 0, &slice->background) &&
           read_number(place, "background_share", (quantity){IN_NUMBER, 0, 1},
                       &slice->background_share) &&
           read_number(place, "withheld", quantity_of_metric(METRIC_CPU), &slice->withheld) &&
           read_threads(place, slice) && read_work(place, slice);
}

static bool refuse_size(input_text *input)
{
    return fail(input->why, "%s is too long: a load has at most %d slices, so join or remove some",
                input->name, MODEL_MAX_SLICES);
}

/* Runs before parsing, because jansson takes up to a hundred times the text's size in memory. */
static bool check_size(input_text *input)
{
    int brackets = 0, commas = 0;
    for (const char *at = input->text; *at; at++) {
        brackets += *at == '{' || *at == '[';
        commas += *at == ',';
    }
    return (brackets <= MODEL_MAX_SLICES * BRACKETS_IN_SLICE &&
            commas <= MODEL_MAX_SLICES * COMMAS_IN_SLICE) ||
           refuse_size(input);
}

static bool read_slices(const json_place *root, load_model *model)
{
    json_place list = place_member(root, "slices");
    if (!json_array_size(list.value))
        return place_refuse(&list, "there are no slices: give a list such as \"slices\": "
                                   "[{\"seconds\": 1, \"targets\": {\"cpu\": 0.5}}]");
    if (json_array_size(list.value) > MODEL_MAX_SLICES)
        return refuse_size(root->input);
    double seconds = 0, instructions = 0;
    for (size_t i = 0; i < json_array_size(list.value); i++) {
        json_place place = place_item(&list, i);
        model_slice slice = model_empty_slice();
        if (!read_slice(&place, model, &slice))
            return false;
        double work = 0;
        for (generator_id id = 0; id < GENERATOR_COUNT; id++)
            work += (double)slice.steps[id] * generators[id].instructions;
        seconds += fmax(slice.seconds, slice.sleep);
        instructions += fmax((double)slice.instructions, work);
        if (seconds > MAX_SECONDS || instructions > MAX_INSTRUCTIONS)
            return place_refuse(&place,
                                "by this slice the load is over %g seconds or %.2g instructions: "
                                "shorten it",
                                MAX_SECONDS, MAX_INSTRUCTIONS);
        array_push(&model->slices, slice);
    }
    return true;
}

static bool check_cores(const json_place *root, const load_model *model)
{
    json_place list = place_member(root, "slices");
    unsigned count = cores_count(model);
    load_model before = *model;
    failure fault;
    for (size_t i = 0; i < model->slices.count; i++) {
        json_place place = place_item(&list, before.slices.count = i);
        if (!cores_allow(&before, count, &model->slices.items[i], &fault))
            return place_refuse(&place, "%s", fault.text);
    }
    return !count || model->slices.count % count == 0 ||
           place_refuse(&list, "the last slices lack some cores: give every core the same times");
}

static bool read_caches(const json_place *root, cache_setup *caches)
{
    static const char *const keys[] = {"i1", "d1", "ll", "policy"};
    cache_shape *shapes[] = {&caches->i1, &caches->d1, &caches->ll};
    json_place object = place_member(root, "caches");
    unsigned policy = CACHE_LRU;
    if (!place_expect_object(&object, keys, COUNT_OF(keys)) ||
        !read_choice(&object, "policy", CACHE_POLICY_NAMES, &policy))
        return false;
    cache_setup_of_machine(caches);
    caches->policy = policy;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        json_place place = place_member(&object, keys[i]);
        failure fault;
        if (place.value &&
            !cache_shape_parse(json_string_value(place.value) ?: "", shapes[i], &fault))
            return place_refuse(&place, "cache \"%s\" is impossible: %s", keys[i], fault.text);
    }
    return true;
}

/* Before the other keys, which a newer version may have changed. */
static bool check_versions(const json_place *root)
{
    json_place format = place_member(root, "format"), version = place_member(root, "version"),
               steps = place_member(root, "generators");
    if (strcmp(json_string_value(format.value) ?: "", MODEL_FORMAT) != 0)
        return place_refuse(&format,
                            "this is not a load model, which starts {\"format\": \"%s\": "
                            "make one with 'sect-synth fit'",
                            MODEL_FORMAT);
    double number = json_number_value(version.value);
    if (number > MODEL_VERSION)
        return place_refuse(&version,
                            "this was written by a newer sect (version %g; this one reads %d): "
                            "upgrade sect",
                            number, MODEL_VERSION);
    if (number != MODEL_VERSION)
        return place_refuse(&version, "the version is missing or unknown: write \"version\": %d",
                            MODEL_VERSION);
    if (steps.value && json_number_value(steps.value) != GENERATOR_VERSION)
        return place_refuse(&steps,
                            "its work is for another version of the generators than this sect's, "
                            "%d: remove \"generators\", and give the file to 'sect-synth fit'",
                            GENERATOR_VERSION);
    return true;
}

static bool read_model(const json_place *root, load_model *model)
{
    static const char *const keys[] = {"format", "version", "generators", "source",
                                       "meter",  "caches",  "slices"};
    unsigned source = SOURCE_CSV, meter = METER_OS;
    bool is_read = check_versions(root) && place_expect_object(root, keys, COUNT_OF(keys)) &&
                   read_choice(root, "source", MODEL_SOURCE_NAMES, &source) &&
                   read_choice(root, "meter", METER_NAMES, &meter) &&
                   read_caches(root, &model->caches) && read_slices(root, model) &&
                   check_cores(root, model);
    model->source = source;
    model->meter = meter;
    return is_read;
}

static bool starts_as_json(const input_text *input)
{
    return input->text[strspn(input->text, " \t\n")] == '{';
}

static bool names_format(const input_text *input)
{
    return strchr(input->text, '{') && strstr(input->text, "\"" MODEL_FORMAT "\"");
}

bool model_file_parse(load_model *model, const char *name, const char *bytes, size_t size,
                      failure *why)
{
    *model = (load_model){0};
    input_text input;
    json_place root = {0};
    bool is_read =
        input_text_open(&input, name, bytes, size, why) &&
        (starts_as_json(&input) ||
         input_refuse(
             &input, input.text, "%s",
             names_format(&input)
                 ? "a load model is JSON, which has no comments: remove the text before its first {"
                 : "this is not a load model, which is JSON: make one with 'sect-synth fit'")) &&
        check_size(&input) && place_parse(&root, &input) && read_model(&root, model);
    json_decref(root.value);
    arena_free(&input.memory);
    if (!is_read)
        model_free(model);
    return is_read;
}

bool model_file_read(load_model *model, const char *path, failure *why)
{
    *model = (load_model){0};
    input_bytes bytes = {0};
    bool is_read = input_read(&bytes, path, why) &&
                   model_file_parse(model, path, bytes.items, bytes.count, why);
    array_free(&bytes);
    return is_read;
}

bool model_file_is_at(const char *path)
{
    struct stat status;
    FILE *in = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!in)
        return false;
    char start[4096];
    input_text input;
    failure ignored;
    bool is_model =
        input_text_open(&input, path, start, fread(start, 1, sizeof start, in), &ignored) &&
        names_format(&input);
    arena_free(&input.memory);
    fclose(in);
    return is_model;
}
