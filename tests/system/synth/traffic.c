/* Loads that read, write, sync and wake, and loads of cores. Fixed work is judged by the kernel's
 * counts, which do not depend on how busy the machine is. */
#include <math.h>
#include <sched.h>

#include "support/truth.h"

#define FIT "sect-synth fit targets.csv --no-cases "
#define MODEL "{\"format\": \"sect load model\", \"version\": 1, \"slices\": "
#define BUILD_LOAD "sect-synth emit model.json -o load.c && cc -O2 -pthread load.c -o load"

static void write_slices(const char *slices)
{
    run_ok("echo '" MODEL "[%s]}' > model.json", slices);
}

/* Over all the threads of 'rec'. */
static double timeline_sum(const char *metric)
{
    return strtod(run_ok("sect timeline rec --by all --interval 1h --csv -m '%s' | "
                         "awk -F , 'END { print $NF }'",
                         metric)
                      .out,
                  NULL);
}

static json_t *first_slice(const char *key)
{
    json_t *slices = json_object_get(run_json("cat model.json"), "slices");
    return key ? json_object_get(json_array_get(slices, 0), key) : json_array_get(slices, 0);
}

Test(synth_traffic, the_emitted_load_moves_its_bytes_in_its_calls_and_leaves_no_file)
{
    write_slices("{\"seconds\": 1, \"threads\": 2, \"work\": {\"file_read\": 3000000, "
                 "\"file_write\": 200000, \"socket_write\": 100000, \"socket_read\": 100000, "
                 "\"read_calls\": 400, \"write_calls\": 300, \"sync\": 4, \"wake\": 20}}");
    run_ok(BUILD_LOAD " && mkdir place && sect record -q -o rec ./load --scratch place && "
                      "rmdir place");
    /* Each thread may leave a message unread, and a fraction of a call. */
    assert_near(timeline_sum("write_bytes"), 300000, 10, "bytes written");
    assert_near(timeline_sum("read_bytes"), 3100000, 3000, "bytes read");
    assert_near(timeline_sum("write_calls"), 300, 10, "writes");
    assert_near(timeline_sum("read_calls"), 400, 10, "reads");
    cr_assert_eq(row_count(run_json("sect report rec --by thread --json")), 4);
}

Test(synth_traffic, targets_become_files_sockets_and_wakes)
{
    run_ok("printf 'time,cpu,read_bytes,write_bytes (KB/s),disk_write_bytes,switches\\n"
           "0,1,1M,400,100K,2k\\n' > targets.csv && " FIT);
    json_t *work = first_slice("work");
    cr_assert_eq(number_of(work, "file_write"), 100 << 10);
    cr_assert_eq(number_of(work, "socket_write"), 300 << 10);
    cr_assert_eq(number_of(work, "socket_read"), 300 << 10);
    cr_assert_eq(number_of(work, "file_read"), 724 << 10);
    cr_assert_eq(number_of(work, "wake"), 1000);
    assert_contains(run_ok("sect-synth emit model.json --scale 2 --speed 4 -o -").out,
                    ".traffic.of[WAKE] = 500,");
}

Test(synth_traffic, a_recordings_bytes_become_targets_and_are_compared)
{
    truth_record("", "transfers");
    run_ok("sect-synth fit rec --static --no-cases --meter os");
    double seconds = number_of(first_slice(NULL), "seconds");
    assert_near(number_of(first_slice("targets"), "read_bytes") * seconds, 150000, 150, "bytes");
    json_t *compared = json_object_get(run_json("sect-synth compare rec rec --json"), "metrics");
    cr_assert_eq(number_of(json_object_get(compared, "write_bytes"), "mean_error"), 0);
    cr_assert_eq(number_of(json_object_get(compared, "switches"), "mean_error"), 0);
}

Test(synth_traffic, holding_goes_on_in_a_private_unlinked_file_of_bounded_size)
{
    write_slices("{\"seconds\": 0.1, \"targets\": {\"write_bytes\": 100000, \"switches\": 500}}");
    outcome seen = run_ok(
        "sect-synth run model.json --hold --repeat 0 & "
        "until [ $(awk '/^wchar/ { print $2 }' /proc/$!/io) -gt 20000 ]; do sleep 0.05; done; "
        "stat -Lc '%%a %%h %%s' $(find /proc/$!/fd -lname \"$(pwd -P)/.load-*\"); kill $!; ls -A");
    cr_assert_str_eq(seen.out, "600 0 67108864\nmodel.json\n");
}

Test(synth_traffic, a_load_without_room_is_refused_before_it_starts)
{
    write_slices("{\"seconds\": 1000, \"work\": {\"file_write\": 1e12}}");
    assert_refused(run("sect-synth run model.json --scratch absent"), 1, "give --scratch");
    assert_refused(run("sect-synth run model.json --scratch ''"), 2, "--scratch needs a path");
    assert_refused(run("ulimit -f 1000; sect-synth run model.json"), 1, "64.0 MiB");
    cr_assert_str_eq(run_ok("ls -A").out, "model.json\n");
    run_ok("printf 'time,write_bytes\\n0,1M\\n' > targets.csv");
    assert_contains(run_ok(FIT "--scratch absent").err, "without a trial");
    cr_assert_eq(number_of(first_slice("work"), "file_write"), 1 << 20);
}

/* Two loops share one CPU, so each waits for about as long as it runs. */
Test(synth_demand, a_busy_program_on_a_crowded_cpu_is_not_modelled_as_idle)
{
    run_ok("taskset -pc %d $$; while :; do :; done & "
           "sect record -q -o rec $PROGRAMS/synth/busy; kill $!; "
           "sect-synth fit rec --static --no-cases --meter os",
           sched_getcpu());
    double cpu = number_of(first_slice("targets"), "cpu"), used = timeline_sum("cpu / wall");
    /* Its start and its end may sleep, and then count as they were. */
    cr_assert_geq(cpu, used + (1 - used - timeline_sum("asleep / wall")) / 2);
    cr_assert_leq(cpu, 1);
    cr_assert_leq(cpu - number_of(first_slice(NULL), "withheld"), used * 1.001);
}

Test(synth_cores, the_monitor_has_a_row_for_each_core_and_its_file_fits)
{
    run_ok("taskset -pc %d $$; while :; do :; done & "
           "sect-synth monitor --interval 200ms --duration 200ms -o targets.csv; kill $!",
           sched_getcpu());
    cr_assert_str_eq(run_ok("tail -n +2 targets.csv | cut -d , -f 2").out,
                     run_ok("sed -n 's/^cpu\\([0-9][0-9]*\\) .*/\\1/p' /proc/stat").out);
    run_ok("awk -F , 'NR > 1 && $3 > 0 && $3 <= 1 { busy++ } END { exit !busy }' targets.csv");
    run_ok(
        "head -n 3 targets.csv | cut -d , -f 1-4 > two.csv && sect-synth fit two.csv --no-cases");
    assert_refused(run("sect-synth monitor -o model.json"), 1, "model.json");
    assert_refused(run("sect-synth monitor --interval 1ms"), 2, "at least 50ms");
}

static void await_pinning(const char *command, const char *cpus)
{
    run_ok("%s --repeat 0 & until [ \"$(cat /proc/$!/task/*/status | awk "
           "'/^Cpus_allowed_list/ { print $2 }' | sort | xargs)\" = '%s' ]; do "
           "kill -0 $! || exit; sleep 0.05; done; kill $!",
           command, cpus);
}

Test(synth_cores, each_plays_on_its_own_and_they_are_compared_together)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed))
        cr_skip_test("CPUs 0 and 1 are not both ours");
    run_ok("printf 'core,time,faults\\n1,0,30000\\n1,0.1,20000\\n0,0,10000\\n0,0.1,0\\n' > "
           "targets.csv && printf 'time,faults\\n0,40000\\n0.1,20000\\n' > sum.csv && " FIT);
    json_t *compared = run_json("sect-synth compare model.json sum.csv --json");
    assert_near(
        number_of(json_object_get(json_object_get(compared, "metrics"), "faults"), "mean_error"), 0,
        1e-9, "the error of the sum");
    json_t *done = run_json("sect-synth run model.json --static --json");
    assert_near(number_of(done, "model_wall"), 0.2, 1e-9, "the model's length");
    assert_near(number_of(done, "faults"), 6000, 200, "faults");
    await_pinning(BUILD_LOAD "; ./load --hold", "0 1");
    await_pinning("sect-synth run model.json --cpus 1", "1 1");
}

Test(synth_cores, those_out_of_step_are_refused)
{
    run_ok("printf 'time,core,cpu\\n0,0,1\\n0,1,1\\n1,0,1\\n' > targets.csv");
    assert_refused(run(FIT), 1, "cores 0 and 1 have 2 and 1 rows");
    run_ok("echo 2,1,1 >> targets.csv");
    assert_refused(run(FIT), 1, "core 1 is out of step");
    run_ok("printf 'time,core,cpu\\n0,0,1.5\\n' > targets.csv");
    assert_refused(run(FIT), 1, "at most 1");
    write_slices("{\"seconds\": 1, \"core\": 0}, {\"seconds\": 1}");
    assert_refused(run("sect-synth run model.json --hold"), 1, "only some slices");
    write_slices("{\"seconds\": 1, \"core\": 0}");
    assert_refused(run("sect-synth run model.json --hold --background true"), 1, "core by core");
}

Test(synth_model, one_with_a_comment_before_its_json_is_told_so)
{
    run_ok(
        "{ echo '// For the small machine.'; cat $SOURCE/tests/fixtures/load-1.json; } > my.json");
    assert_refused(run("sect-synth fit my.json"), 1, "has no comments");
    assert_refused(run("sect-synth run my.json"), 1, "has no comments");
}
