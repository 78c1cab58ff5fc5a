#include "analysis/export/export.h"

#include <fnmatch.h>

#include "analysis/export/formats.h"
#include "base/macros.h"
#include "base/text.h"
#include "output/output_file.h"

const export_format export_formats[] = {
    {.name = "folded",
     .reader = "flamegraph.pl or speedscope",
     .patterns = {"*.folded", "*.collapsed"},
     .detail = SYMBOLS_INLINES,
     .write = folded_write,
     .recognises = folded_recognises},
    {.name = "pprof",
     .reader = "'pprof -http :'",
     .patterns = {"*.pprof", "*.pb.gz"},
     .detail = SYMBOLS_LINES,
     .is_binary = true,
     .write = pprof_write,
     .recognises = pprof_recognises},
    {.name = "perfetto",
     .reader = "https://ui.perfetto.dev",
     .patterns = {"*.pftrace", "*.perfetto-trace", "*.perfetto"},
     .detail = SYMBOLS_LINES,
     .is_binary = true,
     .needs_times = true,
     .write = perfetto_write,
     .recognises = perfetto_recognises},
    {.name = "callgrind",
     .reader = "KCachegrind",
     .patterns = {"callgrind.out*", "*.callgrind"},
     .detail = SYMBOLS_LINES,
     .takes_calls = true,
     .write = callgrind_write,
     .recognises = callgrind_recognises},
};

const export_format *export_format_for(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(export_formats); i++)
        for (const char *const *pattern = export_formats[i].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, text_base_name(path), FNM_CASEFOLD) == 0)
                return &export_formats[i];
    return NULL;
}

static bool is_export(const char *start, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(export_formats); i++)
        if (export_formats[i].recognises(start, size))
            return true;
    return false;
}

bool export_save(const char *path, const export_format *format, const export_source *source,
                 failure *why)
{
    output_file file;
    if (!output_file_open(&file, path, &(output_kind){"an export", is_export, .is_private = true},
                          why))
        return false;
    format->write(source, file.stream);
    return output_file_commit(&file, why);
}
