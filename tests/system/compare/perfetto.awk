# Follows a Perfetto trace, as protoc prints it, the way that Perfetto's importer does. Prints JSON
# with a row for each innermost function, phase and counter, and counts what it could not follow.

function need(condition) { if (!condition) errors++ }

function read_interned() {
    if (part == "function_names") function_name[value["iid"]] = value["str"]
    if (part == "frames") {
        need(value["function_name_id"] in function_name && ("mappings", value["mapping_id"]) in known)
        frame_name[value["iid"]] = function_name[value["function_name_id"]]
    }
    if (part == "callstacks") {
        need(value["frame_ids"] in frame_name)
        innermost[value["iid"]] = frame_name[value["frame_ids"]]
    }
    need(!((part, value["iid"]) in known))
    known[part, value["iid"]] = 1
}

function read_track() {
    if ("parent_uuid" in value) need(value["parent_uuid"] in track_name)
    track_name[value["uuid"]] = value["name"]
    if ("tid" in value) threads[value["pid"], value["tid"]] = 1
}

function read_sample(    name) {
    need(value["callstack_iid"] in innermost && (value["pid"], value["tid"]) in threads)
    name = innermost[value["callstack_iid"]]
    count[name]++
    amount[name] += (value["timebase_count"] - cpu_count[value["cpu"]]) / 1e9
    cpu_count[value["cpu"]] = value["timebase_count"]
    samples++
}

# A phase's amount is its wall time, and a counter's is its integral over seconds.
function read_event(    track, now, name) {
    track = value["track_uuid"]
    now = value["timestamp"] / 1e9
    need(track in track_name && now >= latest[track])
    if (value["type"] == "TYPE_SLICE_BEGIN") {
        name = open[track, ++depth[track]] = value["name"]
        amount[name] -= now
        count[name]++
    } else if (value["type"] == "TYPE_SLICE_END") {
        need(depth[track] > 0)
        amount[open[track, depth[track]--]] += now
    } else {
        name = track_name[track]
        amount[name] += level[track] * (now - latest[track])
        last[name] = level[track] = value["double_counter_value"]
        count[name]++
    }
    latest[track] = now
}

/^ *[0-9]+[: ]/ { errors++ } # A field that the schema lacks.
/^  [a-z_]+ \{/ { kind = $1 }
/^    [a-z_]+ \{/ { part = $1 }
/^ *[a-z_]+: / { value[substr($1, 1, length($1) - 1)] = substr($0, index($0, ":") + 2) }
/^\}/ {
    if (kind == "interned_data") read_interned()
    if (kind == "track_descriptor") read_track()
    if (kind == "perf_sample") read_sample()
    if (kind == "track_event") read_event()
    split("", value)
    kind = ""
}

END {
    for (track in depth) need(depth[track] == 0)
    printf "{\"errors\": %d, \"samples\": %d, \"rows\": [", errors, samples
    for (name in count)
        printf "%s{\"name\": %s, \"count\": %d, \"amount\": %.9f, \"last\": %.9f}", \
            rows++ ? "," : "", name, count[name], amount[name], last[name]
    print "]}"
}
