/* sect top: follows the recording of a program that is running. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/common/input.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/record/attach.h"
#include "cli/top/frame.h"
#include "cli/top/terminal.h"
#include "output/print.h"

enum {
    TEXT_ROWS = 10,
    SHORTEST_REFRESH_NS = 10 * NS_PER_MS,
    POLL_NS = 250 * NS_PER_MS, /* How soon the program's end is seen. */
    PAUSE_NS = 20 * NS_PER_MS,
    FRESH_SECONDS = 3, /* An older directory with no process in it is not about to get one. */
    MAX_PAUSES = 100,  /* Two seconds, for a program to start or to exec on a busy machine. */
};

typedef struct {
    uint64_t refresh_ns, recent_ns, limit, frames;
    unsigned sort, cost;
    bool plain, json;
    flag_list pids;
    lookup_options lookup;
} top_options;

#define AT(field) offsetof(top_options, field)

static const flag flags[] = {
    PID_FLAG(AT(pids)),
    {"refresh", 0, FLAG_DURATION, AT(refresh_ns), "TIME", "between frames (default: 1s)"},
    {"recent", 0, FLAG_DURATION, AT(recent_ns), "TIME", "what counts as recent (default: 2s)"},
    COST_FLAG(AT(cost)),
    {"sort", 0, FLAG_CHOICE, AT(sort), TOP_ORDER_NAMES, "the order of rows (default: recent)"},
    {"limit", 'n', FLAG_COUNT, AT(limit), "N", "show N rows, or all with 0 (default: 10 if plain)"},
    {"frames", 0, FLAG_COUNT, AT(frames), "N", "end after N frames"},
    {"plain", 0, FLAG_SWITCH, AT(plain), NULL, "print frame after frame, as off a terminal"},
    {"json", 0, FLAG_SWITCH, AT(json), NULL, "print each frame as one line of JSON"},
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING]",
    .max_operands = 1,
    .description =
        "Shows the hot functions, threads and phases of a program that is being recorded,\n"
        "and ends when it does. With no recording named, it takes the newest in the\n"
        "current directory. With -p it records running processes itself, and keeps nothing.\n"
        "The screen's last line lists the keys.\n",
    .examples = "sect record -o app.sect -- ./app & sect top app.sect\n"
                "sect top -p 1234\n"
                "sect top --json --refresh 10s --limit 5\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

typedef struct {
    const top_options *options;
    const char *directory;
    live_profile live;
    top_view view;
    bool has_screen;
} session;

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

/* A program that was started a moment ago may not have made its files yet. */
static bool may_yet_appear(const char *directory)
{
    struct stat status;
    if (stat(directory, &status))
        return errno == ENOENT;
    return S_ISDIR(status.st_mode) && time(NULL) - status.st_mtime <= FRESH_SECONDS;
}

static bool open_recording(session *top, const symbols_options *lookup, failure *why)
{
    uint64_t recent_ns = top->options->recent_ns;
    for (unsigned tries = 0;; tries++, pause_briefly()) {
        if (live_profile_open(&top->live, top->directory, lookup, recent_ns, why)) {
            follower_look(&top->live.follow);
            const recording *run = top->live.names.run;
            if (run->sections_only)
                return fail(why, "this recording is made with --sections-only, so it has no "
                                 "samples to follow: use 'sect report', or record with --live 1s");
            if (run->processes.count)
                return true;
            if (run->warnings.count)
                return fail(why, "nothing can be read from %s: %s", top->directory,
                            *run->warnings.items);
            fail(why, "%s holds no process: start the program first", top->directory);
        }
        if (tries == MAX_PAUSES || !may_yet_appear(top->directory))
            return false;
        live_profile_close(&top->live);
    }
}

static void draw(session *top)
{
    char *lines = NULL;
    size_t length;
    printer to = printer_for(stdout);
    to.stream = open_memstream(&lines, &length);
    if (!to.stream)
        return;
    top->view.height = top_terminal_height();
    top_frame_print(&top->live, &top->view, to);
    fclose(to.stream);
    top_terminal_draw(lines);
    free(lines);
}

static void print_frame(session *top)
{
    top_view view = {LIVE_LISTS, top->view.order, .limit = top->view.limit};
    if (top->options->json) {
        top_frame_print_json(&top->live, &view);
    } else {
        view.limit = top->options->limit == NOT_GIVEN ? TEXT_ROWS : view.limit;
        top_frame_print(&top->live, &view, printer_for(stdout));
        print_blank();
    }
    fflush(stdout);
}

static void press(top_view *view, int key)
{
    static const char lists[] = "ftpa";
    size_t step = key == KEY_PAGE_UP || key == KEY_PAGE_DOWN ? view->height / 2 : 1;
    if (key == KEY_UP || key == KEY_PAGE_UP || key == 'k') {
        view->first_row -= MIN(view->first_row, step);
    } else if (key == KEY_DOWN || key == KEY_PAGE_DOWN || key == 'j') {
        view->first_row += step;
    } else if (key == ' ') {
        view->is_held = !view->is_held;
    } else if (key == 's') {
        view->order = (view->order + 1) % TOP_ORDERS;
        view->first_row = 0;
    } else if (key < KEY_REDRAW && strchr(lists, key)) {
        view->list = strchr(lists, key) - lists;
        view->first_row = 0;
    }
}

/* After an exec, the next program takes a moment to appear. */
static void update(session *top)
{
    const follower *follow = &top->live.follow;
    live_profile_update(&top->live);
    for (unsigned tries = 0; !follow->running && follow->awaits_exec && tries < MAX_PAUSES;
         tries++) {
        pause_briefly();
        live_profile_update(&top->live);
    }
}

/* Until the next frame is due, or the program ends. False when the user quits. */
static bool wait_for_frame(session *top)
{
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC), refresh_ns = top->options->refresh_ns;
    for (uint64_t waited_ns = 0; waited_ns < refresh_ns || top->view.is_held;
         waited_ns = clock_now_ns(CLOCK_MONOTONIC) - start_ns) {
        int key =
            top_terminal_wait(top->view.is_held ? POLL_NS : MIN(refresh_ns - waited_ns, POLL_NS));
        if (key == 'q')
            return false;
        if (key != KEY_NONE) {
            press(&top->view, key);
            draw(top);
        } else if (!top->view.is_held && !follower_sees_running(&top->live.follow)) {
            update(top);
            if (!top->live.follow.running)
                break;
        }
    }
    return true;
}

static void print_warnings(const live_profile *live)
{
    const recording *run = live->names.run;
    message_warnings(&live->follow.run->warnings);
    if (*live->absence.text)
        message_print("warning: these are earlier figures: %s", live->absence.text);
    array_each(process, &run->processes)
        if (process->damaged)
            message_print("warning: %s is damaged: only its whole parts were read", process->file);
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(live->names.symbols, i)); i++)
        if (note->is_warning)
            message_print("warning: %s", note->text);
}

/* A program that has just started may not have the cost's first records yet. */
static bool start(session *top, failure *why)
{
    live_profile *live = &top->live;
    frame_rules rules = input_frame_rules(&top->options->lookup);
    live_profile_choose_cost(live, top->options->cost);
    live_profile_trim(live, &rules);
    update(top);
    for (unsigned tries = 0; !live->follow.cost && live->follow.running && tries < MAX_PAUSES &&
                             live_profile_elapsed_ns(live) < FRESH_SECONDS * NS_PER_SECOND;
         tries++) {
        pause_briefly();
        update(top);
    }
    return live->follow.cost || fail(why, "%s", live->absence.text);
}

/* The last frame stays behind, in the terminal's ordinary screen. */
static void follow(session *top)
{
    const top_options *options = top->options;
    top->has_screen =
        top->live.follow.running && !options->plain && !options->json && top_terminal_enter();
    for (uint64_t frame = 1; top->live.follow.running && frame != options->frames; frame++) {
        top->has_screen ? draw(top) : print_frame(top);
        if (ferror(stdout) || !wait_for_frame(top))
            break;
        if (top->live.follow.running)
            update(top);
    }
    top_terminal_leave();
    print_frame(top);
    print_warnings(&top->live);
    if (!options->json && options->pids.count)
        print_line("Next: sect record -p %s", *options->pids.items);
    else if (!options->json)
        next_command_print("sect report", top->directory, "", "cost " KEEP_RULES KEEP_LOOKUP);
}

int top_command(int argc, char **argv)
{
    top_options options = {NS_PER_SECOND, 2 * NS_PER_SECOND, .limit = NOT_GIVEN};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    if (options.refresh_ns < SHORTEST_REFRESH_NS || !options.recent_ns)
        usage_error("--refresh must be at least 10ms, and --recent more than 0");
    if (operand && options.pids.count)
        usage_error("give a recording or -p, and not both; separate pids with commas");
    failure why;
    attachment attached = {0};
    if (options.pids.count && !attach_in_background(&attached, options.pids, &why))
        return message_failure(&why);
    operand = attached.recorder ? attached.directory : operand;
    char *newest = operand ? NULL : input_take_newest(&run_recording, &why);
    if (!operand && !newest)
        return message_failure(&why);

    session top = {&options, operand ?: newest,
                   .view = {LIVE_LISTS, options.sort, .limit = options.limit ?: SIZE_MAX}};
    symbols_options lookup = input_symbols_options(&options.lookup, SYMBOLS_INLINES);
    bool opened = open_recording(&top, &lookup, &why) && start(&top, &why);
    if (opened)
        follow(&top);
    live_profile_close(&top.live);
    attach_stop(&attached);
    free(newest);
    return message_status(opened, &why);
}
