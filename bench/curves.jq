# Arithmetic over curves, for bench/groups/synth.sh. A curve is a list of slices. A slice has a
# `span`, in instructions or seconds, and the mean of each metric, under sect-synth's name for it.

def cache_metrics: "reads_pki", "writes_pki", "d1_mpki", "i1_mpki", "ll_mpki";

def slice_of_counts:
    (.Ir / 1000) as $thousands
    | {span: .Ir, reads_pki: (.Dr / $thousands), writes_pki: (.Dw / $thousands),
       d1_mpki: ((.D1mr + .D1mw) / $thousands), i1_mpki: (.I1mr / $thousands),
       ll_mpki: ((.ILmr + .DLmr + .DLmw) / $thousands)};

# From the text of Cachegrind's or Callgrind's files: a slice for each summary.
def curve_of_valgrind:
    split("\n") | map(split(" ") | map(select(. != "")))
    | first(.[] | select(.[0] == "events:"))[1:] as $events
    | map(select(.[0] == "summary:") | [$events, .[1:]] | transpose
          | map({(.[0]): (.[1] // 0 | tonumber)}) | add | select(.Ir > 0) | slice_of_counts);

def curve_of_model: .slices | map(.targets + {span: (.instructions // .seconds)});

def mean(value): (map(.span * value) | add) / (map(.span) | add);

def covariance(x; y): mean(x) as $x | mean(y) as $y | mean((x - $x) * (y - $y));

def with_starts: [foreach .[] as $slice (0; . + $slice.span; $slice + {start: (. - $slice.span)})];

# The same curve, in the slices of another one. The two are taken to be equally long.
def cut_like($other):
    ((map(.span) | add) / ($other | map(.span) | add)) as $scale
    | with_starts as $fine
    | $other | map(.span *= $scale) | with_starts
    | map(. as $slice
          | $fine
          | map(.span = ([.start + .span, $slice.start + $slice.span] | min) - ([.start, $slice.start] | max)
                | select(.span > 0))
          | [cache_metrics as $name | {($name): mean(.[$name])}] | add + {span: $slice.span});

# One metric of two curves, side by side. A second curve of one slice is constant.
def paired($other; $name):
    [range(length) as $i | {span: .[$i].span, a: .[$i][$name], b: ($other[$i] // $other[0])[$name]}];

def pearson:
    (covariance(.a; .a) * covariance(.b; .b) | sqrt) as $product
    | if $product > 0 then covariance(.a; .b) / $product else 0 end;

def mean_error: mean(.b - .a | fabs) / mean(.a);

# The difference from a value that still meets the target.
def allowed($name):
    if IN(cache_metrics; $name) then [. * 0.02, 0.05]
    else [. * 0.05, {cpu: 0.01, system: 0.01, faults: 50}[$name]] end
    | max;

# Otherwise a constant load would meet the target, and a correlation would be one of noise.
def varies($name): (covariance(.[$name]; .[$name]) | sqrt) > (mean(.[$name]) | allowed($name));

# The lines that the harness takes, from an object of numbers.
def figures: to_entries[] | "\(.key) \(.value)";

# Of two whole runs: each metric's difference, in parts of what is allowed.
def judge_totals($load):
    .[0] as $original
    | [cache_metrics as $name
       | {($name): (($load[0][$name] - $original[$name] | fabs) / ($original[$name] | allowed($name)))}]
    | add | . + {worst: ([.[]] | max)};

def judge_slices($load):
    if ($load | length) != 1 and ($load | length) != length
    then error("\($load | length) dumps for \(length) slices") else . end
    | [cache_metrics as $name | select(varies($name))
       | paired($load; $name) | {name: $name, r: pearson, error: mean_error}]
    | (map({("r_" + .name): .r}) | add) + {error: (map(.error) | add / length)};

# From the JSON of sect-synth compare. A constant replay has no correlation, which counts as 0.
def judge_comparison($names):
    .metrics as $all
    | [$names[] | select($all[.].mean_error) | {name: .} + $all[.]] as $found
    | ($found | map({("r_" + .name): (.pearson // 0), ("error_" + .name): .mean_error}) | add)
      + {error: ($found | map(.mean_error) | add / length),
         duration: (.lengths[1] / .lengths[0] - 1 | fabs)};
