/* A file or standard input, as tokens or lines. */
#include <string.h>

#include "analysis/paths/text_sequence.h"
#include "base/input_stream.h"
#include "cli/paths/front_end.h"

static bool read_text(paths_input *opened, failure *why)
{
    bool is_piped = strcmp(opened->path, "-") == 0;
    replay_filter window = REPLAY_EVERYTHING;
    if (opened->options->trace.window)
        trace_input_parse_window(opened->options->trace.window, &window);
    text_request request = {is_piped ? "standard input" : opened->path, opened->grain == GRAIN_LINE,
                            window.from, window.to, paths_input_progress(opened, "reading")};
    opened->first_position = window.from;

    FILE *stream = is_piped ? stdin : input_stream_open(opened->path, why);
    if (!stream)
        return false;
    bool done = text_sequence_read(&opened->run, stream, &request, why);
    if (!is_piped)
        fclose(stream);
    return done;
}

const front_end text_front_end = {
    .kind = "text",
    .noun = "text",
    .basis = "counted",
    .grains = {GRAIN_TOKEN, GRAIN_LINE},
    .read = read_text,
};
