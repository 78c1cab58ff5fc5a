#include "cli/trace/progress.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "output/print.h"
#include "output/table.h"

enum { REFRESH_NS = 500 * NS_PER_MS };

static struct {
    packer_status *status;
    pthread_t thread;
    sem_t stop;
    bool has_thread, draws;
    bool has_printed[NOTICE_KINDS];
    int drawn_width;
} progress;

static const char *abbreviate(arena *memory, uint64_t count)
{
    if (count < 1000000)
        return table_count_text(memory, count);
    return count < 999950000 ? arena_format(memory, "%.1f M", (double)count / 1e6)
                             : arena_format(memory, "%.2f G", (double)count / 1e9);
}

const char *trace_progress_describe(arena *memory, uint64_t instructions, uint64_t accesses,
                                    uint64_t bytes)
{
    return arena_format(memory, "%s instructions, %s accesses, %s",
                        abbreviate(memory, instructions), abbreviate(memory, accesses),
                        table_format_number(memory, COLUMN_BYTES, (double)bytes));
}

/* The program shares the terminal, so the line keeps to the right edge and puts the cursor back. */
static void draw(const char *line)
{
    int width = MAX(progress.drawn_width, (int)strlen(line));
    int columns = (int)printer_for(stderr).width;
    if (width && width < columns && tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        char codes[256];
        snprintf(codes, sizeof codes, "\0337\033[%dG%*s\0338", columns - width, width, line);
        print_unescaped(stderr, codes);
        progress.drawn_width = (int)strlen(line);
    }
}

static void draw_counts(const packer_status *status)
{
    arena memory = {0};
    const char *line = status->instructions
                           ? trace_progress_describe(&memory, status->instructions,
                                                     status->accesses, status->file_bytes)
                           : arena_format(&memory, "none of %s instructions kept",
                                          abbreviate(&memory, status->skipped));
    draw(arena_format(&memory, "sect: %s", line));
    arena_free(&memory);
}

static void print_notices(void)
{
    for (int kind = 0; kind < NOTICE_KINDS; kind++) {
        if (!progress.status->notices[kind].is_ready || progress.has_printed[kind])
            continue;
        progress.has_printed[kind] = true;
        draw("");
        message_print("%s", progress.status->notices[kind].text.text);
    }
}

static void *refresh_until_stopped(void *unused)
{
    for (;;) {
        struct timespec due;
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += (due.tv_nsec + REFRESH_NS) / (long)NS_PER_SECOND;
        due.tv_nsec = (due.tv_nsec + REFRESH_NS) % (long)NS_PER_SECOND;
        if (sem_timedwait(&progress.stop, &due) == 0)
            return unused;
        print_notices();
        if (progress.draws)
            draw_counts(progress.status);
    }
}

void trace_progress_start(packer_status *status, bool is_quiet)
{
    progress.status = status;
    progress.draws = !is_quiet && isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb");
    progress.has_thread = sem_init(&progress.stop, false, 0) == 0 &&
                          pthread_create(&progress.thread, NULL, refresh_until_stopped, NULL) == 0;
}

void trace_progress_stop(void)
{
    if (progress.has_thread) {
        sem_post(&progress.stop);
        pthread_join(progress.thread, NULL);
    }
    draw("");
    print_notices();
}
