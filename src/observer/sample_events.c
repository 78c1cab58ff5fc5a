#include "observer/sample_events.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/system_call.h"

enum {
    /* With 32 KiB, 1% of cc1plus's stacks are cut. The kernel stops at the
     * first page that is not there, so a shallow stack costs less. */
    STACK_COPY_BYTES = 48 << 10,
    /* A busy CPU fills the largest ring in 85 ms. Each user may lock 512 KiB for
     * each CPU, and each process as much again as 'ulimit -l' says. */
    LARGEST_RING_BYTES = 4 << 20,
    SMALLEST_RING_BYTES = 64 << 10,
    FEWEST_SAMPLES_IN_RING = 16, /* In a smaller ring, less of each stack is copied. */
    WAKEUPS_PER_RING = 4,
    LARGEST_RECORD = 1 << 16,
};

#ifdef __x86_64__
/* The general registers and the pc. For each, in the kernel's order, DWARF's number. */
#define SAMPLED_REGISTERS 0xff01ffULL
static const uint8_t register_numbers[] = {0, 3, 2,  1,  4,  5,  6,  7, PROGRAM_COUNTER,
                                           8, 9, 10, 11, 12, 13, 14, 15};
#define REGISTER_NUMBER(index) register_numbers[index]
#else
#define SAMPLED_REGISTERS 0x1ffffffffULL
#define REGISTER_NUMBER(index) (index)
#endif

typedef struct {
    uint32_t cpu;
    struct perf_event_mmap_page *control;
    uint64_t head, tail;
    uint64_t next_ns; /* Of the record at the tail; or UINT64_MAX. */
} ring;

struct sample_events {
    struct perf_event_attr attributes;
    size_t ring_bytes;
    ARRAY(ring) rings;
    ARRAY(struct pollfd)
    owners; /* For each ring, an event of our own, which outlasts the others. */
    ARRAY(struct pollfd) opened;
    uint64_t record[LARGEST_RECORD / 8]; /* One that goes round the end of its ring. */
};

/* How every record starts or, if it is no sample, ends. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns, event_id;
} record_origin;

static int open_event(const struct perf_event_attr *attributes, pid_t tid, uint32_t cpu)
{
    return (int)sys(perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_all(struct pollfd *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(files[i].fd);
}

static void close_rings(sample_events *events)
{
    array_each(each, &events->rings)
        munmap(each->control, events->ring_bytes + (size_t)getpagesize());
    close_all(events->owners.items, events->owners.count);
    array_free(&events->rings);
    array_free(&events->owners);
}

static int open_rings(sample_events *events)
{
    struct perf_event_attr owner = event_attributes(
        &(event){EVENT_SOFTWARE, PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY});
    owner.use_clockid = owner.watermark = true;
    owner.clockid = CLOCK_MONOTONIC;
    owner.wakeup_watermark = (uint32_t)(events->ring_bytes / WAKEUPS_PER_RING);
    for (uint32_t cpu = 0, count = (uint32_t)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        int file = open_event(&owner, 0, cpu);
        if (file == -ENODEV) /* That CPU is offline. */
            continue;
        if (file < 0)
            return -file;
        array_push(&events->owners, (struct pollfd){file, POLLIN, 0});
        void *control = mmap(NULL, events->ring_bytes + (size_t)getpagesize(),
                             PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (control == MAP_FAILED)
            return errno == EPERM || errno == ENOMEM ? ENOBUFS : errno;
        array_push(&events->rings, (ring){cpu, .control = control});
    }
    return 0;
}

static struct perf_event_attr sampling_attributes(const event *which, const settings *chosen,
                                                  size_t ring_bytes)
{
    struct perf_event_attr is = event_attributes(which);
    is.freq = !chosen->period && !event_is_time(which);
    is.sample_period = chosen->period
                           ?: is.freq ? chosen->frequency
                                      : NS_PER_SECOND / chosen->frequency;
    is.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                     PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    /* Given a fixed period, a software event that is asked for it overflows every time. */
    is.sample_type |= is.freq ? PERF_SAMPLE_PERIOD : 0;
    is.sample_regs_user = SAMPLED_REGISTERS;
    is.sample_stack_user =
        chosen->stacks ? (uint32_t)MIN(STACK_COPY_BYTES, ring_bytes / FEWEST_SAMPLES_IN_RING) : 0;
    is.exclude_callchain_kernel = is.sample_id_all = is.use_clockid = true;
    is.clockid = CLOCK_MONOTONIC;
    return is;
}

sample_events *sample_events_open(const event *which, const settings *chosen, int *error)
{
    sample_events *events = memory_allocate(1, sizeof *events);
    *error = ENOBUFS;
    for (size_t bytes = LARGEST_RING_BYTES; *error == ENOBUFS && bytes >= SMALLEST_RING_BYTES;
         bytes /= 2) {
        close_rings(events);
        events->ring_bytes = bytes;
        *error = open_rings(events);
    }
    events->attributes = sampling_attributes(which, chosen, events->ring_bytes);
    if (!*error)
        return events;
    sample_events_close(events);
    return NULL;
}

void sample_events_close(sample_events *events)
{
    if (!events)
        return;
    close_all(events->opened.items, events->opened.count);
    array_free(&events->opened);
    close_rings(events);
    free(events);
}

int sample_events_add(sample_events *events, pid_t tid, bool is_inherited)
{
    /* The other half is for the files of /proc and of the recording. */
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files) &&
        events->opened.count + events->rings.count > files.rlim_cur / 2)
        return EMFILE;
    struct perf_event_attr is = events->attributes;
    is.inherit = is.inherit_stat = is.task = is.comm = is.mmap = is.mmap2 = is_inherited;
    for (size_t i = 0; i < events->rings.count; i++) {
        int file = open_event(&is, tid, events->rings.items[i].cpu);
        if (file < 0)
            return -file;
        array_push(&events->opened, (struct pollfd){.fd = file});
        if (ioctl(file, PERF_EVENT_IOC_SET_OUTPUT, events->owners.items[i].fd))
            return errno;
    }
    return 0;
}

void sample_events_tidy(sample_events *events)
{
    if (poll(events->opened.items, events->opened.count, 0) <= 0)
        return;
    size_t kept = 0;
    array_each(file, &events->opened) {
        if (file->revents & POLLHUP)
            close(file->fd);
        else
            events->opened.items[kept++] = *file;
    }
    events->opened.count = kept;
}

const struct pollfd *sample_events_rings(const sample_events *events, size_t *count)
{
    *count = events->owners.count;
    return events->owners.items;
}

/* Records and their fields are aligned to 8 bytes, so no word goes round the end. */
static const uint64_t *word_at(const sample_events *events, const ring *in, uint64_t position)
{
    const uint8_t *data = (const uint8_t *)in->control + in->control->data_offset;
    return (const uint64_t *)(data + position % events->ring_bytes);
}

static struct perf_event_header header_at_tail(const sample_events *events, const ring *in)
{
    struct perf_event_header header;
    memcpy(&header, word_at(events, in, in->tail), sizeof header);
    return header;
}

static size_t origin_offset(struct perf_event_header header)
{
    return header.type == PERF_RECORD_SAMPLE ? sizeof header : header.size - sizeof(record_origin);
}

static void peek(const sample_events *events, ring *in)
{
    in->next_ns = UINT64_MAX;
    if (in->tail < in->head)
        in->next_ns = *word_at(events, in,
                               in->tail + origin_offset(header_at_tail(events, in)) +
                                   offsetof(record_origin, time_ns));
}

static const uint64_t *record_at_tail(sample_events *events, const ring *in, size_t size)
{
    size_t before_end = events->ring_bytes - in->tail % events->ring_bytes;
    if (size <= before_end)
        return word_at(events, in, in->tail);
    memcpy(events->record, word_at(events, in, in->tail), before_end);
    memcpy((uint8_t *)events->record + before_end, word_at(events, in, 0), size - before_end);
    return events->record;
}

/* `at` follows the origin. Returns false for a thread that has no registers in user mode. */
static bool decode_sample(const sample_events *events, const uint64_t *at, event_news *news)
{
    thread_snapshot *thread = &news->snapshot;
    news->amount = events->attributes.freq ? *at++ : events->attributes.sample_period;
    size_t chain_length = *at++;
    if (chain_length) { /* Its first word only says that user mode follows. */
        thread->chain = at + 1;
        thread->chain_length = chain_length - 1;
    }
    at += chain_length;
    if (*at++ == PERF_SAMPLE_REGS_ABI_NONE)
        return false;
    for (unsigned i = 0; i <= REGISTER_COUNT; i++, at++) {
        unsigned number = REGISTER_NUMBER(i);
        *(number < REGISTER_COUNT ? &thread->registers.values[number] : &thread->registers.pc) =
            *at;
    }
    thread->registers.known = ALL_REGISTERS;
    uint64_t room = *at++;
    thread->copy = (memory_range){thread->registers.values[REGISTER_SP], room ? at[room / 8] : 0,
                                  (const uint8_t *)at};
    return news->amount;
}

/* linux/perf_event.h has the layouts. Returns false for a record that is no news. */
static bool decode(const sample_events *events, struct perf_event_header header,
                   const uint64_t *words, event_news *news)
{
    uint32_t halves[4];
    memcpy(halves, words + 1, sizeof halves);
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        return decode_sample(events, words + 1 + sizeof(record_origin) / 8, news);
    case PERF_RECORD_FORK:
        news->kind = NEWS_FORK;
        news->child_pid = (pid_t)halves[0];
        news->child_tid = (pid_t)halves[2];
        return true;
    case PERF_RECORD_COMM:
        news->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? NEWS_EXEC : NEWS_NAME;
        news->named_tid = (pid_t)halves[1];
        news->name = (const char *)(words + 2);
        return true;
    case PERF_RECORD_MMAP2:
        news->kind = NEWS_MAPPING;
        news->mapping =
            (code_mapping){words[2], words[2] + words[3], words[4], words[6], (char *)(words + 9)};
        return true;
    case PERF_RECORD_EXIT:
        news->kind = NEWS_EXIT;
        return true;
    case PERF_RECORD_READ:
    case PERF_RECORD_LOST:
        news->kind = header.type == PERF_RECORD_READ ? NEWS_TOTAL : NEWS_LOST;
        news->amount = words[2];
        return true;
    default:
        return false;
    }
}

static void take_record(sample_events *events, ring *in, news_taker *take, void *context)
{
    struct perf_event_header header = header_at_tail(events, in);
    const uint64_t *words = record_at_tail(events, in, header.size);
    record_origin from;
    memcpy(&from, words + origin_offset(header) / 8, sizeof from);
    event_news news = {NEWS_SAMPLE, (pid_t)from.pid, (pid_t)from.tid,
                       in->cpu,     from.time_ns,    .event_id = from.event_id};
    if (decode(events, header, words, &news))
        take(context, &news);
    in->tail += header.size;
    __atomic_store_n(&in->control->data_tail, in->tail, __ATOMIC_RELEASE);
    peek(events, in);
}

/* The time is read before the rings, so whatever led to a record up to then is in them too. */
uint64_t sample_events_drain(sample_events *events, news_taker *take, void *context)
{
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    array_each(each, &events->rings) {
        each->head = __atomic_load_n(&each->control->data_head, __ATOMIC_ACQUIRE);
        peek(events, each);
    }
    for (;;) {
        ring *first = NULL;
        array_each(each, &events->rings)
            if (each->next_ns <= now_ns && (!first || each->next_ns < first->next_ns))
                first = each;
        if (!first)
            return now_ns;
        take_record(events, first, take, context);
    }
}
