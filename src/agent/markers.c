#include "agent/markers.h"

#include "agent/guest/console.h"
#include "agent/process.h"
#include "agent/sample/totals.h"
#include "agent/store/modules.h"
#include "agent/store/store.h"
#include "base/macros.h"
#include "base/units.h"
#include "capture/writer/part_start.h"

/* A thread logs 10,000 instances at once and then 1,000 a second, and as many values. Phases as
 * long as that spacing limit their own rate, so they are always logged. */
#define LOG_SPACING_NS NS_PER_MS
#define LOG_BURST_NS (10000 * LOG_SPACING_NS)

/* Keeps the compiler from moving our stores past a point where a signal handler looks. */
#define signal_fence() atomic_signal_fence(memory_order_seq_cst)

/* Adding a marker takes about this long, most of it in growing the file. */
#define LOCK_WAIT_NS (20 * NS_PER_US)

static _Atomic uint32_t main_phase;
static _Atomic bool adding; /* A lock: one thread at a time adds a marker. */
static _Atomic bool value_is_unlogged[MARKER_LIMIT + 1];

__attribute__((cold)) static void note_dropped(const char *reason)
{
    if (process_note(NOTE_MARKERS_DROPPED))
        console_say("a marker was ignored: ", reason);
}

static bool log_marker(thread_markers *markers, record_kind kind, uint64_t now_ns,
                       const uint64_t *numbers, size_t count)
{
    if (process.settings.sections_only || markers->logging)
        return false;
    markers->logging = true;
    signal_fence();
    bool logged = log_number_array(&markers->log, kind, now_ns, numbers, count);
    signal_fence();
    markers->logging = false;
    return logged;
}

void markers_log_open_phases(const thread_markers *markers, record_log *log, uint64_t now_ns)
{
    const open_phase *end = markers->open + MIN(markers->depth, PHASE_DEPTH_LIMIT);
    /* The last may be half opened or half closed, if this interrupted a marker. */
    for (const open_phase *open = markers->open; open < end && open->outer_phase != markers->phase;
         open++)
        if (open->marker && open->inherited)
            log_numbers(log, RECORD_INHERITED_PHASE, now_ns, open->marker->id, now_ns);
        else if (open->marker && open->start_ns < now_ns)
            log_numbers(log, RECORD_PHASE_BEGIN, now_ns, open->marker->id, now_ns - open->start_ns);
}

__attribute__((cold)) static void start_part(thread_markers *markers, uint64_t now_ns)
{
    signal_mask mask = system_block_signals();
    if (!markers->logging && totals_start_part(&markers->log, now_ns)) {
        part_start_thread(&markers->log, markers->tid, "", 0);
        markers_log_open_phases(markers, &markers->log, now_ns);
    }
    system_restore_signals(mask);
}

/* The time of a marker. */
static inline uint64_t take_time(thread_markers *markers)
{
    uint64_t now_ns = process_now();
    if (log_part_is_over(&markers->log, now_ns))
        start_part(markers, now_ns);
    return now_ns;
}

static bool spend(uint64_t *budget_ns, uint64_t now_ns)
{
    if (*budget_ns >= now_ns + LOG_BURST_NS)
        return false;
    *budget_ns = MAX(*budget_ns, now_ns) + LOG_SPACING_NS;
    return true;
}

/* Signals are blocked so that a handler of the program's cannot meet the lock held. */
__attribute__((noinline)) static marker_block *add_marker(thread_markers *markers,
                                                          const marker_key *key, uint64_t site)
{
    signal_mask mask = system_block_signals();
    module in;
    bool has_site = site && !markers->logging && modules_find(site, &markers->log, &in);
    while (atomic_exchange(&adding, true))
        sys(nanosleep, &(struct timespec){.tv_nsec = LOCK_WAIT_NS}, NULL);
    marker_block *marker = marker_table_add(&process_writer.markers, &process_writer.file, key,
                                            has_site ? frame_in(&in, site) : 0);
    adding = false;
    system_restore_signals(mask);
    return marker;
}

static inline marker_block *find_marker(thread_markers *markers, marker_key key, uint64_t site)
{
    if (!key.name) {
        note_dropped("its name is NULL");
        return NULL;
    }
    bool was_full = marker_table_is_full(&process_writer.markers);
    marker_block *marker = marker_table_find(&process_writer.markers, &key);
    if (!marker && !was_full)
        marker = add_marker(markers, &key, site);
    if (!marker && !process_writer.file.is_broken)
        note_dropped("a process can have 1024 phases and counters, and space for them");
    return marker;
}

static void set_phase(thread_markers *markers, uint32_t phase)
{
    markers->phase = phase;
    if (markers->is_main)
        atomic_store_explicit(&main_phase, phase, memory_order_relaxed);
    signal_fence();
}

uint32_t markers_current_phase(const thread_markers *markers)
{
    return markers->phase ? markers->phase
                          : atomic_load_explicit(&main_phase, memory_order_relaxed);
}

void markers_begin_phase(thread_markers *markers, const char *name, uint64_t site)
{
    uint32_t depth = markers->depth++;
    signal_fence();
    if (depth >= PHASE_DEPTH_LIMIT) {
        note_dropped("phases can nest 64 deep");
        return;
    }
    open_phase *open = &markers->open[depth];
    *open = (open_phase){.outer_phase = markers->phase};
    marker_block *marker =
        find_marker(markers, (marker_key){MARKER_PHASE, markers->phase, name}, site);
    if (!marker)
        return;
    open->start_ns = take_time(markers);
    if (process_is_over(open->start_ns))
        return;
    open->marker = marker;
    set_phase(markers, marker->id);
    open->logged =
        spend(&markers->phase_budget_ns, open->start_ns) &&
        log_marker(markers, RECORD_PHASE_BEGIN, open->start_ns, (uint64_t[]){marker->id}, 1);
}

static inline void end_phase(thread_markers *markers)
{
    open_phase open = {.outer_phase = markers->phase};
    if (markers->depth <= PHASE_DEPTH_LIMIT)
        open = markers->open[markers->depth - 1];
    set_phase(markers, open.outer_phase);
    markers->depth--;
    if (open.marker && open.inherited)
        log_marker(markers, RECORD_INHERITED_PHASE, take_time(markers),
                   (uint64_t[]){open.outer_phase, 0}, 2);
    if (!open.marker || open.inherited)
        return;

    uint64_t now_ns = take_time(markers), duration_ns = now_ns - open.start_ns;
    if (process_is_over(now_ns))
        return;
    atomic_fetch_add_explicit(&open.marker->total_ns, duration_ns, memory_order_relaxed);
    atomic_fetch_add_explicit(&open.marker->durations[duration_bucket(duration_ns)], 1,
                              memory_order_relaxed);
    if (open.logged || duration_ns >= LOG_SPACING_NS)
        log_marker(markers, RECORD_PHASE_END, now_ns, (uint64_t[]){open.marker->id, duration_ns},
                   2);
}

void markers_end_phase(thread_markers *markers)
{
    if (markers->depth)
        end_phase(markers);
    else
        note_dropped("sect_phase_end() came with no phase open in its thread");
}

static bool log_value(thread_markers *markers, const marker_block *marker, uint64_t now_ns)
{
    uint64_t age_ns = now_ns - MIN(marker->value_ns, now_ns);
    return log_marker(markers, RECORD_VALUE, now_ns,
                      (uint64_t[]){marker->id, age_ns, marker->value_bits}, 3);
}

void markers_set_counter(thread_markers *markers, const char *name, double value, uint64_t site)
{
    marker_block *marker = find_marker(markers, (marker_key){MARKER_COUNTER, 0, name}, site);
    if (!marker)
        return;
    uint64_t now_ns = take_time(markers), bits;
    if (process_is_over(now_ns))
        return;
    __builtin_memcpy(&bits, &value, sizeof bits);
    bool may_log = spend(&markers->value_budget_ns, now_ns);
    /* The last value of a burst may have held for long since, so the log must have it. */
    if (may_log && value_is_unlogged[marker->id] && now_ns >= marker->value_ns + LOG_SPACING_NS)
        log_value(markers, marker, now_ns);
    atomic_store_explicit(&marker->value_bits, bits, memory_order_relaxed);
    atomic_store_explicit(&marker->value_ns, now_ns, memory_order_relaxed);
    atomic_store_explicit(&value_is_unlogged[marker->id],
                          !may_log || !log_value(markers, marker, now_ns), memory_order_relaxed);
}

void markers_begin_thread(thread_markers *markers, uint32_t thread, pid_t tid)
{
    markers->tid = tid;
    markers->is_main = tid == process.pid;
    markers->logging = false;
    log_set_thread(&markers->log, thread);
    set_phase(markers, 0);
    for (open_phase *open = markers->open;
         open < markers->open + MIN(markers->depth, PHASE_DEPTH_LIMIT); open++) {
        open->outer_phase = markers->phase;
        open->inherited = true;
        if (open->marker)
            open->marker = find_marker(
                markers, (marker_key){MARKER_PHASE, markers->phase, open->marker->name}, 0);
        if (open->marker)
            set_phase(markers, open->marker->id);
    }
    if (markers->phase)
        log_marker(markers, RECORD_INHERITED_PHASE, 0, (uint64_t[]){markers->phase, 0}, 2);
    if (markers->is_main)
        process_file_release_inherited(&process_writer.file);
}

void markers_end_thread(thread_markers *markers)
{
    markers->depth = MIN(markers->depth, PHASE_DEPTH_LIMIT);
    while (markers->depth)
        end_phase(markers);
}

void markers_forget(void)
{
    adding = false;
    main_phase = 0;
}
