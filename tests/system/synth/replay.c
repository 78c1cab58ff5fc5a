/* Fitting and replaying loads of time, by the kernel's counts. A busy machine may hold a load back,
 * so the loads are light, and what is checked is work done and limits kept. */
#include <math.h>

#include "support/synthetic.h"
#include "support/truth.h"

#define FIT "sect-synth fit targets.csv --no-cases "
#define MIB 1048576.0

static void write_targets(const char *rows)
{
    run_ok("printf '%s' > targets.csv", rows);
}

static json_t *metric_of(const json_t *compared, const char *name)
{
    json_t *found = json_object_get(json_object_get(compared, "metrics"), name);
    cr_assert(found, "no %s", name);
    return found;
}

Test(synth_replay, a_recordings_time_faults_and_memory_become_targets)
{
    run_ok("sect record -q -o rec $PROGRAMS/synth/secret_phases");
    json_t *report = run_json("sect report rec --json");
    json_t *fitted = run_json("sect-synth fit rec --no-cases --slice phases --meter os --json");
    cr_assert_geq(number_of(fitted, "slices"), 3);
    cr_assert_leq(number_of(fitted, "slices"), 5);
    json_t *slice, *slices = json_object_get(run_json("cat model.json"), "slices");
    double seconds = 0, cpu = 0, faults = 0, most = 0;
    size_t index;
    json_array_foreach(slices, index, slice) {
        json_t *targets = json_object_get(slice, "targets");
        seconds += number_of(slice, "seconds");
        cpu += number_of(slice, "seconds") *
               (number_of(targets, "cpu") - json_number_value(json_object_get(slice, "withheld")));
        faults += number_of(slice, "seconds") * number_of(targets, "faults");
        most = fmax(most, json_number_value(json_object_get(targets, "rss")));
    }
    cr_assert_geq(seconds, 0.3);
    /* The work leaves out what the samples cost, which is some 3%. */
    assert_near(cpu, number_of(report, "total"), 0.003 + cpu / 7, "CPU time");
    /* Each page is read, and then written. */
    assert_near(faults, 2 * 600000 * 16 / 4096.0 + 50, 100, "faults");
    assert_near(most / MIB, 9.2 + 3, 2.5, "resident MiB");
    run_ok("! grep -i secret model.json");
}

/* The three counters count 2 million, 9,000 and 1,000. */
static json_t *metrics_counted_by(const char *counters)
{
    run_ok("rm -rf rec");
    synthetic_process *app = synthetic_begin("rec", "app", 100);
    process_header *header = synthetic_header(app);
    snprintf(header->counters, sizeof header->counters, "%s", counters);
    synthetic_thread(app, 100, "app");
    synthetic_run(app, (synthetic_samples){"main", .count = 0});
    synthetic_count(app, 100, (const uint64_t[]){2000000, 9000, 1000});
    synthetic_end(app, ENDING_EXIT);
    return run_json("sect-synth compare rec rec --json");
}

Test(synth_replay, level_2_misses_of_data_are_those_that_were_no_fetches)
{
    json_t *compared = metrics_counted_by("instructions,l2-misses,l2i-misses");
    assert_near(number_of(metric_of(compared, "l2d_mpki"), "mean_a"), 4, 1e-6, "of data");
    assert_near(number_of(metric_of(compared, "l2i_mpki"), "mean_a"), 0.5, 1e-6, "of fetches");
    compared = metrics_counted_by("instructions,l2-misses,branch-misses");
    metric_of(compared, "branch_mpki");
    cr_assert_null(json_object_get(json_object_get(compared, "metrics"), "l2d_mpki"));
}

Test(synth_replay, fixed_work_does_its_faults_and_memory_on_all_threads)
{
    write_targets("time,faults,rss,threads\\n0,20000,12M,3\\n0.1,5000,24M,1\\n");
    run_ok(FIT);
    json_t *done = run_json("sect record -q -o rec sect-synth run model.json --json --repeat 2");
    cr_assert_geq(number_of(done, "faults"), 5000 * 0.9);
    assert_near(number_of(done, "peak_rss") / MIB, 25, 2, "peak MiB");
    cr_assert_eq(row_count(run_json("sect report rec --by thread --json")), 3);
}

Test(synth_replay, holding_keeps_the_length_and_follows_the_targets)
{
    write_targets("time,cpu,faults,rss\\n0,0.02,100,12M\\n0.6,0.06,4000,20M\\n1.2,0.02,500,14M\\n"
                  "1.8,0.04,2000,16M\\n");
    run_ok(FIT "&& sect-synth emit model.json -o load.c && cc -O2 -pthread load.c -o load");
    /* A first run takes the machine's own cost of handing out memory. */
    json_t *compared = run_json("./load && sect record -q -o rec ./load --hold && "
                                "sect-synth compare targets.csv rec --json");
    double length = json_number_value(json_array_get(json_object_get(compared, "lengths"), 1));
    /* A busy machine can delay the start and the exit by any time, and withhold some of the rest.
     * An even load would have no correlation, an rss of 12M an error of 0.23, and the busiest slice
     * throughout a cpu of 0.06. */
    cr_assert_geq(length, 2.39);
    cr_assert_geq(number_of(metric_of(compared, "faults"), "pearson"), 0.7);
    cr_assert_leq(number_of(metric_of(compared, "rss"), "mean_error"), 0.2);
    assert_near(number_of(metric_of(compared, "cpu"), "mean_b"), 0.035, 0.022, "cpu");
}

Test(synth_replay, speed_and_scale_change_the_work)
{
    write_targets("time,faults\\n0,20000\\n0.2,10000\\n");
    run_ok(FIT);
    assert_near(number_of(run_json("sect-synth run --json --speed 4"), "faults"), 1500, 100,
                "faults");
    json_t *done = run_json("sect-synth run --json --scale 50%% --static --cpus "
                            "$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)");
    assert_near(number_of(done, "faults"), 3000, 100, "faults");
    assert_near(number_of(done, "model_wall"), 0.4, 1e-9, "the model's length");
}

Test(synth_replay, what_cannot_be_reached_or_measured_is_said_and_the_nearest_is_written)
{
    write_targets("time,cpu,d1_mpki,ipc\\n0,1000,900,1\\n0.01,0.5,20,1\\n");
    outcome fitted = run_ok(FIT "--meter model --ll 1M,16,64 --json");
    assert_contains(fitted.err, "cpu cannot be reached in 1 of 2 slices");
    assert_contains(fitted.err, "d1_mpki cannot be reached in 1 of 2 slices");
    assert_contains(fitted.err, "ipc was not fitted");
    json_t *report = json_loads(fitted.out, 0, NULL);
    cr_assert(json_is_false(json_object_get(row_named(report, "d1_mpki"), "matched")));
    assert_near(number_of(row_named(report, "d1_mpki"), "achieved"), 444, 10, "the most misses");
    cr_assert_null(json_object_get(row_named(report, "ipc"), "achieved"));
    cr_assert_str_eq(string_of(row_named(report, "cpu"), "meter"), "os");
}

Test(synth_replay, a_load_larger_than_the_machine_is_refused_by_run_and_by_the_emitted_file)
{
    write_targets("time,cpu,rss\\n0,0.1,60000G\\n");
    assert_contains(run_ok(FIT).err, "it will not run here");
    assert_refused(run("sect-synth run model.json"), 1, "MiB of memory");
    assert_refused(run("sect-synth run model.json --hold"), 1, "--scale");
    outcome emitted = run("sect-synth emit model.json -o load.c && cc -pthread load.c && ./a.out");
    cr_assert_eq(emitted.status, 1);
    assert_contains(emitted.err, "MiB of memory");
}

/* The emitted file is pointed at a copy of the kernel's files. */
Test(synth_replay, so_is_one_larger_than_a_control_group_above_ours_allows)
{
    write_targets("time,rss\\n0,30M\\n0.01,30M\\n");
    run_ok(FIT "&& sect-synth emit model.json -o - | sed 's,/sys/fs/cgroup,groups,; "
               "s,/proc/self/cgroup,ours,' | cc -pthread -x c - && mkdir -p groups/job/step && "
               "echo 0::/job/step > ours && echo max > groups/job/step/memory.max && ./a.out");
    outcome refused = run("echo 20971520 > groups/job/memory.max && ./a.out");
    cr_assert_eq(refused.status, 1);
    assert_contains(refused.err, "20 MiB are available");
}

Test(synth_replay, every_fitted_model_can_be_read_and_has_work)
{
    write_targets("time,system\\n0,1\\n0.8,2\\n0.9,2\\n");
    run_ok(FIT "--static && sect-synth emit model.json");
    write_targets("time,cpu\\n0,1\\n1e-9,1\\n");
    run_ok(FIT "&& sect-synth emit model.json");
}

Test(synth_replay, reshaping_does_not_pass_targets_off_as_work)
{
    run_ok("echo '{\"format\": \"sect load model\", \"version\": 1, \"slices\": "
           "[{\"seconds\": 0.1, \"targets\": {\"cpu\": 0.5}}]}' > model.json");
    assert_refused(run("sect-synth run model.json --scale 0.5"), 1, "no work");
}

Test(synth_replay, ratios_alone_are_scaled_and_an_idle_slice_has_none)
{
    write_targets("time,cpu,branch_mpki\\n0,0,900\\n0.1,,20\\n");
    cr_assert_null(strstr(run_ok(FIT "--meter model --ll 1M,16,64").err, "branch_mpki"));
    assert_contains(run_ok("sect-synth emit model.json --scale 0.25 -o -").out, ".cpu = 0.25,");
}

Test(synth_replay, a_limit_to_files_is_named_and_leaves_no_draft)
{
    write_targets("time,cpu,i1_mpki\\n0,0.01,50\\n");
    run_ok(FIT "--meter model --ll 1M,16,64");
    assert_refused(run("ulimit -f 8; sect-synth run model.json"), 1, "File too large");
    assert_refused(run("ulimit -f 8; sect-synth emit model.json"), 1, "File too large");
    run_ok("! ls load.c*");
}

Test(synth_replay, the_peak_memory_leaves_out_the_launchers)
{
    write_targets("time,rss\\n0,12M\\n0.01,12M\\n");
    json_t *done = run_json(FIT "> /dev/null && printf -v large %%30000000s && "
                                "exec sect-synth run model.json --json");
    assert_near(number_of(done, "peak_rss") / MIB, 12, 2, "peak MiB");
}

Test(synth_replay, the_next_command_keeps_the_flags)
{
    write_targets("time,cpu\\n0,0.01\\n0.01,0.02\\n");
    assert_contains(run_ok(FIT "&& sect-synth run model.json --hold --speed 2").out,
                    "run model.json --hold --speed 2\n");
    assert_contains(run_ok("sect-synth compare targets.csv model.json --stretch").out,
                    "-o curves.html --stretch\n");
}

Test(synth_replay, ctrl_c_ends_every_thread)
{
    write_targets("time,cpu,threads\\n0,0.02,4\\n");
    run_ok(FIT);
    outcome ended = run("set -m; sect-synth run model.json --hold --repeat 0 & "
                        "until [ $(ls /proc/$!/task | wc -l) = 4 ]; do sleep 0.05; done; "
                        "kill -INT -- -$!; wait $!; status=$?; ! kill -0 -- -$! && exit $status");
    cr_assert_eq(ended.status, 130);
}

Test(synth_replay, mistakes_get_one_line_and_overwrite_nothing)
{
    write_targets("time,cpu\\n0,0.01\\n");
    run_ok(FIT "&& echo mine > notes.c");
    assert_refused(run(FIT "-o targets.csv"), 1, "targets.csv");
    assert_refused(run("sect-synth emit model.json -o notes.c"), 1, "notes.c");
    run_ok("grep -q time,cpu targets.csv && grep -q mine notes.c");
    assert_refused(run(FIT "--slice 1us"), 2, "longer --slice");
    assert_refused(run(FIT "--phase a"), 2, "filters");
    assert_refused(run("sect-synth run model.json --speed 0"), 2, "--speed");
    assert_refused(run("sect-synth run model.json --scale nan"), 2, "--scale");
    assert_refused(run("sect-synth run model.json --cpus 1-0"), 2, "--cpus");
    assert_refused(run("sect-synth run model.json --cpus 5000"), 1, "5000");
    assert_refused(run("sect-synth compare model.json"), 2, "A B");
    assert_refused(run("rm model.json; sect-synth run"), 1, "sect-synth fit");
}

Test(synth_replay, the_emitted_file_compiles_for_both_processors)
{
    require_program("aarch64-linux-gnu-gcc");
    run_ok("sect-synth emit $SOURCE/tests/fixtures/load-1.json -o load.c && "
           "aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -std=c11 -pthread load.c");
}

/* Worked out on paper. The ranks of B are 1, 2.5, 2.5 and 4. */
Test(synth_compare, gives_both_correlations_and_the_mean_error_and_none_for_a_constant)
{
    run_ok("printf 'time,cpu,faults\\n0,1,5\\n1,2,5\\n2,3,5\\n3,4,5\\n' > a.csv && "
           "printf 'time,cpu,faults\\n0,1,4\\n1,2,5\\n2,2,5\\n3,7,6\\n4,9,9\\n' > b.csv");
    outcome printed = run_ok("sect-synth compare a.csv b.csv");
    assert_contains(printed.out, "faults has no correlation, since A is constant");
    assert_contains(printed.err, "only the first 4.00 s");
    json_t *compared = run_json("sect-synth compare a.csv b.csv --json");
    json_t *cpu = metric_of(compared, "cpu"), *faults = metric_of(compared, "faults");
    assert_near(number_of(cpu, "pearson"), 9 / sqrt(5 * 22), 1e-9, "pearson");
    assert_near(number_of(cpu, "spearman"), 4.5 / sqrt(5 * 4.5), 1e-9, "spearman");
    assert_near(number_of(cpu, "mean_error"), 0.4, 1e-9, "the mean error");
    cr_assert(json_is_null(json_object_get(faults, "pearson")));
    cr_assert(json_is_null(json_object_get(faults, "spearman")));
    assert_near(number_of(faults, "mean_error"), 0.1, 1e-9, "the mean error");
}

Test(synth_compare, zeros_that_agree_have_no_error_and_targets_are_not_called_counted)
{
    write_targets("time,system\\n0,0\\n1,0\\n");
    json_t *system =
        metric_of(run_json("sect-synth compare targets.csv targets.csv --json"), "system");
    cr_assert_eq(number_of(system, "mean_error"), 0);
    cr_assert_str_eq(string_of(system, "basis"), "given");
}

Test(synth_compare, a_slower_replay_can_be_stretched)
{
    run_ok("printf 'time,cpu\\n0,1\\n1,3\\n2,2\\n' > a.csv && printf "
           "'time,cpu\\n0,1\\n2,3\\n4,2\\n' > b.csv");
    json_t *compared = run_json("sect-synth compare a.csv b.csv --stretch --json");
    assert_near(number_of(metric_of(compared, "cpu"), "mean_error"), 0, 1e-9, "the mean error");
}
