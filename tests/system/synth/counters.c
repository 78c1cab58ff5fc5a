/* The pmu meter on real counters, wherever there are some. scripts/test-aarch64 runs these too. */
#include "support/truth.h"

#define FIT "sect-synth fit targets.csv --no-cases --ll 1M,16,64 --json"

static void require_counters(void)
{
    outcome trial = run("printf 'time,cpu,ipc\\n0,1,1\\n' > targets.csv && " FIT " --meter pmu");
    if (!trial.status)
        return;
    assert_refused(trial, 1, "use --meter model");
    cr_skip_test("%.*s", (int)strcspn(trial.err, "\n"), trial.err);
}

TestSuite(synth_counters, .init = require_counters);

/* An emulator takes as long over every instruction, so there no mix reaches the target. */
Test(synth_counters, a_fresh_recording_counts_the_ipc_that_the_fit_measured)
{
    run_ok("printf 'time,cpu,ipc\\n0,1,1\\n0.3,1,1\\n' > targets.csv");
    json_t *fitted = run_json(FIT), *ipc = row_named(fitted, "ipc");
    cr_assert_str_eq(string_of(fitted, "meter"), "pmu");
    cr_assert_str_eq(string_of(ipc, "basis"), "counted");
    outcome held = run_ok("sect record -q -o rec --counters cycles,instructions "
                          "sect-synth run model.json --hold -q");
    cr_assert_not(strstr(held.err, "not held"), "%s", held.err);
    json_t *compared =
        json_object_get(run_json("sect-synth compare model.json rec --json"), "metrics");
    double achieved = number_of(ipc, "achieved");
    assert_near(number_of(json_object_get(compared, "ipc"), "mean_b"), achieved, achieved / 5,
                "ipc");
}

/* A step of each generator has as many instructions on every processor. */
Test(synth_counters, fixed_work_has_the_instructions_of_its_steps)
{
    run_ok(
        "echo '{\"format\": \"sect load model\", \"version\": 1, \"caches\": {\"ll\": "
        "\"1M,16,64\"}, "
        "\"slices\": [{\"instructions\": 1, \"work\": {\"dependent\": 200000, \"independent\": "
        "200000, "
        "\"load_l1\": 200000, \"store_l1\": 200000, \"load_l2\": 200000, \"store_memory\": 200000, "
        "\"chase_memory\": 200000, \"fetch_l2\": 200000, \"branch\": 200000}}]}' > model.json");
    json_t *report =
        run_json("sect record -q -o rec -F 10 --counters instructions sect-synth run -q "
                 "model.json && sect report rec --by thread --json");
    double expected = 200000 * (32 + 64 + 50 + 50 + 9 + 9 + 13 + 73 + 25);
    assert_near(number_of(row_at(report, 0), "instructions"), expected, expected / 50,
                "instructions");
}
