/* The judge is the kernel's count for everything that a shell has waited for. */
#include <stdio.h>

#include "support/command.h"

#define NEIGHBOUR "$PROGRAMS/synth/neighbour"
#define FIT "sect-synth fit --no-cases "
/* Half of the whole. Both are light, so that a busy machine can give them. */
#define HALF "'sect-synth run -q --hold --repeat 0 half.json'"

enum { SECONDS = 3, FAULTS_A_SECOND = 4000 };
static const double CORES = 0.1;

static void write_loads(void)
{
    run_ok("{ echo time,cpu,faults,rss; seq -f %%g,%g,%d,48M 0 0.1 %d.95; } > whole.csv", CORES,
           FAULTS_A_SECOND, SECONDS - 1);
    run_ok("echo '{\"format\": \"sect load model\", \"version\": 1, \"slices\": [{\"seconds\": 1, "
           "\"targets\": {\"cpu\": %g, \"faults\": %d}}]}' > half.json",
           CORES / 2, FAULTS_A_SECOND / 2);
}

static double number_at(const json_t *object, const char *inner, const char *key)
{
    const json_t *value = json_object_get(inner ? json_object_get(object, inner) : object, key);
    cr_assert_not_null(value, "no %s", key);
    return json_number_value(value);
}

static json_t *slice_of_model(size_t index)
{
    return json_array_get(json_object_get(run_json("cat model.json"), "slices"), index);
}

typedef struct {
    double cpu, faults;
} counts;

static counts count(const char *command)
{
    const char *out = run_ok("TIMEFORMAT='%%3U %%3S'; { time %s 2> /dev/null; } 2>&1; "
                             "cut -d ' ' -f 11 /proc/$$/stat; true",
                             command)
                          .out;
    char *rest;
    counts used = {strtod(out, &rest), 0};
    used.cpu += strtod(rest, &rest);
    used.faults = strtod(rest, NULL);
    return used;
}

static void assert_near(const char *what, double value, double target, double below, double above)
{
    cr_assert(value > target * below && value < target * above, "%s: %g for %g", what, value,
              target);
}

Test(synth_background, command_and_load_together_meet_the_targets)
{
    write_loads();
    run_ok("sed -i 's/,[^,]*$//' whole.csv; " FIT "whole.csv --background " HALF);
    run_ok("! grep -e half -e sect-synth model.json");

    /* Without the difference there would be 1.5 times as much, and without the command half. */
    counts fixed = count("sect-synth run -q model.json --background " HALF);
    assert_near("faults", fixed.faults, FAULTS_A_SECOND * SECONDS, 0.75, 1.35);
    counts held = count("sect-synth run -q model.json --hold --background " HALF);
    assert_near("held faults", held.faults, FAULTS_A_SECOND * SECONDS, 0.6, 1.15);
    assert_near("held CPU time", held.cpu, CORES * SECONDS, 0.6, 1.25);

    assert_contains(run_ok("sect-synth run -q --speed 100 model.json").err, "run --background");
}

Test(synth_background, memory_is_shared_out)
{
    write_loads();
    run_ok(FIT "whole.csv --background '" NEIGHBOUR " 32 0 100'");
    const json_t *last = slice_of_model(SECONDS * 10 - 1);
    assert_near("its memory", number_at(last, "background", "rss"), 32 << 20, 0.98, 1.2);
    assert_near("our memory", number_at(last, "work", "memory"), 16 << 20, 0.6, 1.05);
}

Test(synth_background, a_command_above_the_targets_gets_a_warning)
{
    outcome result = run_ok("printf 'time,rss\\n0,2M\\n1,2M\\n' > small.csv; " FIT
                            "small.csv --background '" NEIGHBOUR " 16 0 100'");
    assert_contains(result.err, "alone exceeds the targets (rss)");
    assert_contains(result.out, "--hold --background COMMAND");
}

Test(synth_background, a_command_that_fails_ends_us)
{
    write_loads();
    assert_refused(run(FIT "whole.csv --background 'exit 3'"), 1, "status 3");
    run_ok("[ ! -e model.json ]");
    assert_refused(run("sect-synth run half.json --hold --repeat 0 --background 'exit 3'"), 1,
                   "status 3");
    assert_refused(run("sect-synth run half.json --background ' '"), 2, "cannot be empty");
}

Test(synth_background, it_reads_nothing_and_writes_to_stderr)
{
    write_loads();
    outcome result = run_ok("echo typed | { sect-synth run half.json --hold --json --background "
                            "'cat; echo spoken' > summary.json; cat; }");
    cr_assert_str_eq(result.out, "typed\n");
    assert_contains(result.err, "spoken");
    cr_assert_gt(number_at(run_json("cat summary.json"), "background", "faults"), 0);
}

/* With job control, a job in the background takes Ctrl-C too. */
static void interrupt(const char *command)
{
    outcome result = run("set -m; mkdir -p tmp; : > ids; TMPDIR=$PWD/tmp %s --background "
                         "'exec >> ids; setsid " NEIGHBOUR " 0 0 100 & " NEIGHBOUR " 0 0 100' & "
                         "until [ $(wc -l < ids) = 2 ]; do sleep 0.02; done; kill -INT -$!; "
                         "wait $!; echo $?; ls tmp; "
                         "for id in $(cat ids); do [ ! -e /proc/$id ] || echo $id; done",
                         command);
    cr_assert_str_eq(result.out, "130\n", "%s%s", result.out, result.err);
}

Test(synth_background, ctrl_c_leaves_nothing)
{
    write_loads();
    interrupt("sect-synth run half.json --hold --repeat 0");
    run_ok("printf 'time,cpu\\n0,0.1\\n100,0.1\\n' > long.csv");
    interrupt(FIT "long.csv");
}

Test(synth_background, beside_slices_of_instructions_it_is_traced)
{
    require_program("valgrind");
    run_ok("echo '{\"format\": \"sect load model\", \"version\": 1, \"slices\": [{\"instructions\":"
           " 4e6, \"targets\": {\"reads_pki\": 300}}]}' > whole.json");
#define LOOP "'i=0; while [ $i -lt 150 ]; do i=$((i + 1)); done'"
    run_ok("mkdir tmp; TMPDIR=$PWD/tmp " FIT "whole.json --background " LOOP "; rmdir tmp");
    const char *out = run_ok("valgrind --tool=cachegrind --cache-sim=yes --cachegrind-out-file=out "
                             "/bin/sh -c " LOOP "; sed -n 's/^summary://p' out | cut -d ' ' -f 2,5")
                          .out;
    char *rest;
    double instructions = strtod(out, &rest), reads = strtod(rest, NULL);
    const json_t *slice = slice_of_model(0);
    assert_near("share", number_at(slice, NULL, "background_share"), instructions / 4e6, 0.9, 1.1);
    assert_near("reads", number_at(slice, "background", "reads_pki"), reads / instructions * 1000,
                0.95, 1.05);
    interrupt(FIT "whole.json");
}
