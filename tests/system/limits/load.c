/* Load models and CSVs of targets that never end, nest too deep, or are not files. */
#include "system/limits/capped.h"

#define MODEL_START "{\"format\": \"sect load model\", \"version\": 1, \"slices\": ["

Test(limits_load, nesting_and_slices)
{
    run_ok("{ echo '" MODEL_START "'; head -n 5000 <(yes [); } >deep.json");
    assert_refused_capped("depth", "sect-synth emit deep.json");
    run_ok("{ echo '" MODEL_START "'; head -n 4M <(yes {},); echo '{}]}'; } >long.json");
    assert_refused_capped("at most 100000", "sect-synth emit long.json");
}

Test(limits_load, rows_and_columns)
{
    run_ok("{ echo time,cpu; seq -f %%.0f,1 100001; } >long.csv");
    assert_refused_capped("at most 100000", "sect-synth fit long.csv");
    run_ok("{ echo time,cpu; head -c 16M /dev/zero | tr '\\0' ,; echo 1; } >wide.csv");
    assert_refused_capped("line 2", "sect-synth fit wide.csv");
}

Test(limits_load, endless_input_and_what_is_no_file)
{
    assert_refused_capped("256 MB", "truncate -s 1T huge && sect-synth emit huge");
    assert_refused(run("ulimit -v 1048576; sect-synth fit <(tr '\\0' 1 </dev/zero)"), 1, "256 MB");
    assert_refused_capped("not text", "sect-synth emit /dev/zero");
    assert_refused_capped("not text", "sect-synth fit /dev/zero");
    assert_refused_capped("is a directory", "sect-synth emit .");
    assert_refused_capped("nothing writes to", "mkfifo pipe && sect-synth fit pipe");
}
