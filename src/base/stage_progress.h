/* Reports one stage of longer work, as the part of the whole between `from` and `to`. A zeroed one
 * is silent. */
#pragma once

typedef struct {
    void (*report)(void *context, double done);
    void *context;
    double from, to;
} stage_progress;

static inline stage_progress stage_progress_part(stage_progress whole, double from, double to)
{
    double size = whole.to - whole.from;
    return (stage_progress){whole.report, whole.context, whole.from + from * size,
                            whole.from + to * size};
}

static inline void stage_progress_report(stage_progress stage, double done)
{
    if (stage.report)
        stage.report(stage.context, stage.from + done * (stage.to - stage.from));
}
