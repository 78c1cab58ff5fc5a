/* The bytes of a recording. docs/internals/recording-format.md is the specification; this is the
 * same in C. Everything here is little-endian, and what is released never changes its meaning. */
#pragma once

#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define RECORDING_VERSION 2
#define RECORDING_RUN_FILE "run"
#define RECORDING_RUN_MAGIC "sect-recording"
#define RECORDING_NAMES_FILE "names"
#define RECORDING_REPORT_FILE "report.txt"
#define RECORDING_STOPPED_FILE "stopped"
#define RECORDING_LANDING_FILE "landing"
#define PROCESS_FILE_SUFFIX ".process"
#define OBSERVED_FILE_SUFFIX ".observed" /* What another process saw of that one. */
#define PROCESS_MAGIC "SECTPROC"

/* A process file is a header and then chunks. Each starts at a multiple of this. */
enum { CHUNK_ALIGNMENT = 4096 };

typedef enum {
    ENDING_NONE, /* Still running, or killed. A running process holds a lock on its file. */
    ENDING_EXIT,
    ENDING_EXEC,
    ENDING_SIGNAL,  /* Set by 'sect record', which also sets ENDING_EXIT after an unseen exit. */
    ENDING_STOPPED, /* The recording ended, as it was asked to, and the process went on. */
} process_ending;

/* What the process was set to do. */
enum {
    PROCESS_COST_IS_TIME = 1 << 0, /* Costs are nanoseconds of CPU time, not counts of events. */
    PROCESS_STACKS = 1 << 1,
    PROCESS_SECTIONS_ONLY = 1 << 2,
    PROCESS_RETURNS = 1 << 3, /* The section tree also counts return addresses. */
    PROCESS_STARTED_PAUSED = 1 << 4,
    PROCESS_FORKED = 1 << 5,          /* It began by fork, not by exec. */
    PROCESS_SAMPLE_COUNTERS = 1 << 6, /* Samples carry the hardware counters. */
    PROCESS_OWN_CLOCK = 1 << 7,    /* It is in a time namespace, whose monotonic clock is offset. */
    PROCESS_KEEPS_LATEST = 1 << 8, /* Its log chunks are used again: see format/parts.h. */
    PROCESS_OUTSIDE = 1 << 9,      /* It had no agent, and the observer wrote this file. */
    PROCESS_DATA = 1 << 12,        /* Samples carry an access: see format/access.h. */
    /* Its `command` is cut, or does not show where each argument ends. */
    PROCESS_ROUGH_COMMAND = 1 << 13,
    PROCESS_UNREADABLE = 1 << 14, /* The observer had no right to its memory or its events. */
};

/* What happened to it. */
enum {
    NOTE_USED_EVENT = 1 << 0, /* A thread was sampled by a perf event. */
    NOTE_USED_TIMER = 1 << 1, /* A thread was sampled by the POSIX timer alone. */
    NOTE_WAS_PAUSED = 1 << 2,
    NOTE_NO_SPACE = 1 << 3,        /* The file could not grow. */
    NOTE_NO_SOURCE = 1 << 4,       /* A thread could not be sampled at all. */
    NOTE_NO_KERNEL_TIME = 1 << 5,  /* A thread had no timer, so its kernel time has no stacks. */
    NOTE_NO_UNWINDER = 1 << 6,     /* Only in recordings by older agents, which needed libunwind. */
    NOTE_MARKERS_DROPPED = 1 << 7, /* Markers were unbalanced, or past a limit. */
    NOTE_SIGNAL_TAKEN = 1 << 8,    /* The program needed the sampling signal blocked. */
    NOTE_NO_COUNTERS = 1 << 9,     /* A thread lacks some of the hardware counters. */
    NOTE_SANDBOXED = 1 << 10,      /* Recording ended early, before a seccomp filter that kills. */
    NOTE_SOME_CORES = 1 << 11,     /* Some kinds of core in a hybrid lack the sampled event. */
    NOTE_SIGNAL_SHARED = 1 << 12,  /* The program had a handler for the signal that sampled it. */
    NOTE_USED_TRAP = 1 << 13,      /* A thread's perf event raised SIGTRAP, which costs less. */
    /* A thread went without its perf event for a while, and the timer sampled it: */
    NOTE_SWITCHED_OFTEN = 1 << 14, /* because an event costs time at every context switch; */
    NOTE_NO_FREE_SIGNAL = 1 << 15, /* because the program uses the signals that events can raise. */
    /* No perf event was opened, since the process has a seccomp filter that might kill for it. */
    NOTE_FILTER_MAY_KILL = 1 << 16,
    /* No timer was made, since on this kernel its signal could interrupt a system call. */
    NOTE_TIMER_UNSAFE = 1 << 17,
    /* The hardware event was counted and not sampled, for the same reason. */
    NOTE_EVENT_UNSAFE = 1 << 18,
    /* The process could no longer make files in the recording, so neither could its children or the
     * program that it executed. The first is after chroot or a new mount namespace; the second
     * after a change of user, or Landlock. */
    NOTE_DIRECTORY_MISSING = 1 << 19,
    NOTE_DIRECTORY_DENIED = 1 << 20,
    NOTE_HIDDEN_EXIT = 1 << 21, /* Its runtime, Go's, exits by a system call that we cannot see. */
    NOTE_FAILED = 1 << 22,      /* It exited with a status other than 0. */
    NOTE_USES_RING = 1 << 23, /* A thread gave up its timer, whose signal ends io_uring's waits. */
    NOTE_NO_DESCRIPTORS = 1 << 27, /* The observer that wrote this file ran out of them. */
};

/* Notes on its heap. The last two say why its allocator could not be seen. */
enum {
    NOTE_HEAP_SAMPLED = 1 << 28,
    NOTE_HEAP_OTHER_MALLOC = 1 << 29, /* Its calls of malloc do not reach libsect-heap.so. */
    NOTE_HEAP_SANITIZER = 1 << 30,
};

typedef struct {
    uint8_t root_bits;   /* A root section is 2^root_bits bytes. */
    uint8_t leaf_bits;   /* No section is smaller than 2^leaf_bits bytes. */
    uint8_t fanout_bits; /* A section splits into 2^fanout_bits children. */
    uint8_t padding;
    uint32_t threshold; /* It does so at this many hits. */
} section_shape;

/* A number with a check of its own. Use it only through format/header.h. */
typedef struct {
    _Atomic uint64_t bits;
} checked_word;

/* One for each program that a process runs. Strings end with a NUL. */
typedef struct {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* Of the bytes from `flags` up to `chunks`, which never change. */

    uint32_t flags; /* PROCESS_* */
    int32_t pid, parent_pid;
    int32_t rank;           /* Under an MPI launcher, or -1. */
    uint64_t pid_namespace; /* Its inode, or 0. */
    uint64_t start_ns;      /* CLOCK_MONOTONIC. Every other time in the file counts from here. */
    uint64_t start_wall_ns; /* The same moment by CLOCK_REALTIME. */
    uint64_t start_cpu_ns;  /* The process's CPU clock then, which exec does not reset. */
    uint64_t frequency;     /* Samples a CPU-second, or 0 if `period` was given. */
    uint64_t period;
    uint64_t interval_ns;
    uint64_t tick_ns; /* The kernel's tick. */
    section_shape sections;
    char host[72];
    char event[128];
    char counters[512]; /* The hardware counters' names, separated by commas. */
    char program[256];  /* The executable's base name. */
    char command[2048]; /* The arguments, separated by spaces; cut if too long. */

    /* From here on the header changes as the process runs. */
    checked_word chunks;      /* How many have been started. A file with fewer is damaged. */
    checked_word notes;       /* NOTE_* */
    checked_word ending;      /* process_ending */
    checked_word event_error; /* The errno that perf_event_open last refused with, or 0. */
    checked_word lost;        /* Samples that could not be stored. */
    checked_word paused_cost; /* Of the samples dropped while paused. */
    /* As of `updated_ns`: once an interval, and at the end. Like getrusage(), these run on
     * through exec. */
    checked_word updated_ns;
    checked_word cpu_ns, user_ns, system_ns;
    checked_word peak_rss_bytes;
    /* Of the descendants that this program has waited for, recorded or not. */
    checked_word children_cpu_ns;
    /* Earlier files have zeros from here on. With PROCESS_KEEPS_LATEST: the length of the stretch,
     * and the last part begun. */
    checked_word keep_ns, newest_part;
    checked_word is_paused; /* For an observer. */
} process_header;

static_assert(offsetof(process_header, keep_ns) == 3216, "the header's layout is released");

#define CHUNK_MAGIC 0x4b4e4843 /* "CHNK" */

typedef enum {
    CHUNK_LOG = 1, /* Records. */
    CHUNK_MARKER,  /* A marker_block. */
    CHUNK_TREE,    /* A section_tree. */
} chunk_kind;

typedef struct {
    _Atomic uint32_t magic; /* Written last. Zero in a chunk that was reserved and never used. */
    uint16_t kind;
    uint16_t size; /* With this header, in units of CHUNK_ALIGNMENT. */
    /* How many bytes of the payload are whole (low half), and their checksum (high half). Of a
     * payload that changes in place, this covers the start, which does not. */
    _Atomic uint64_t committed;
    uint8_t payload[];
} chunk_header;

/* A record is its kind (a byte), its length (a number) and its fields; see format/codec.h.
 * `elapsed` is nanoseconds since the chunk's last record that had a time. Every kind after
 * RECORD_VALUE starts with it, so a reader that skips a kind it does not know keeps the time. */
typedef enum {
    /* thread, time. The records that follow are about this thread; threads are numbered from 0 in
     * each process. Every chunk starts with one. With PROCESS_KEEPS_LATEST, a chunk_label follows.
     */
    RECORD_OWNER = 1,
    /* elapsed, tid, the thread's CPU clock when sampling began. */
    RECORD_THREAD_BEGIN,
    /* name. The last one holds. */
    RECORD_THREAD_NAME,
    /* elapsed. */
    RECORD_THREAD_END,
    /* module, load bias, file size, modification time in ns, build id, path. Modules are numbered
     * from 1. Module 0 is memory that belongs to no file, and has run-time addresses. */
    RECORD_MODULE,
    /* first node, its parent, count; then for each frame, outermost first: the change in address
     * from the frame before (zigzag, from 0) times 2, plus 1 if a module follows. Nodes are
     * numbered on from the first, and each is the parent of the next. A parent's number is below
     * its child's, and may be defined in any chunk. */
    RECORD_FRAMES,
    /* elapsed, callers' node, module, address, CPU, phase, cost; with PROCESS_SAMPLE_COUNTERS, a
     * set of counters since the thread's last sample. A cost of 0 repeats that of the last sample
     * of the same kind since RECORD_OWNER. */
    RECORD_EVENT_SAMPLE,  /* The perf event overflowed. */
    RECORD_USER_SAMPLE,   /* The kernel's tick found the thread in user mode. */
    RECORD_KERNEL_SAMPLE, /* It found the thread in the kernel, entered from this stack. */
    /* elapsed, a set of counters since the thread's last such record or its beginning. A set is a
     * mask of the counters present, a mask of those scaled up for multiplexing, and the values. */
    RECORD_COUNTERS,
    /* elapsed, the process's resident KiB. */
    RECORD_MEMORY,
    /* elapsed, phase; and if it is said again in a new part, how many ns earlier it began. */
    RECORD_PHASE_BEGIN,
    /* elapsed, phase, duration in ns. Its RECORD_PHASE_BEGIN may have been left out. */
    RECORD_PHASE_END,
    /* elapsed, marker, how many ns earlier the value was set, the bits of the double. */
    RECORD_VALUE,
    /* elapsed, the thread's mean CPU time between samples from now on, its interval; both in ns.
     * Until the first, they follow from the header. */
    RECORD_RATE,
    /* elapsed, callers' node, module, address, duration, cost, looks, wait_reason, object or 0, the
     * holder's tid or 0. With 0 looks it is the first sight of a wait: it lasts from the look
     * before, and its cost is what the thread slept since it was last seen blocked. */
    RECORD_WAIT,
    /* elapsed, object, module, address, path: a lock, or with address 0 a file. Objects are
     * numbered from 1. */
    RECORD_WAIT_OBJECT,
    /* The next three start a part of time. elapsed, then as in the header: CPU, user and system
     * time, samples lost, cost paused. */
    RECORD_PROCESS_TOTALS,
    /* elapsed, phase, then as in its marker_block: the total, and the first of the durations. */
    RECORD_PHASE_TOTALS,
    /* elapsed, tid. The thread began in an earlier part. */
    RECORD_THREAD_GOES_ON,
    /* elapsed, phase or 0, how many ns earlier. From then on, this is the innermost of the phases
     * that a forked child has from its parent, which counts their instances. */
    RECORD_INHERITED_PHASE,

    /* elapsed, callers' node, module, address, CPU, phase, bytes added, size, the interval that it
     * was sampled with or 0 if it was sure to be, serial, allocation_kind, the block's address. */
    RECORD_ALLOCATION = 24,
    /* elapsed, the serial of a block. */
    RECORD_FREE,
    /* elapsed, address, size, a serial. Mappings with lower serials lose that range. */
    RECORD_UNMAP,
    /* elapsed, the first interval above 0. From now on some allocations may be missing. */
    RECORD_HEAP_INTERVAL,

    /* elapsed, turns since the last such record, and of the one that has just ended: its work in
     * ns, its poll in ns, and n if it was chosen because a multiple of 2^n ns fell in it, or else
     * 0. */
    RECORD_TURN = 32,
} record_kind;

typedef enum {
    ALLOCATION_BLOCK,
    ALLOCATION_MAPPING, /* Anonymous. It takes the place of what was mapped there. */
    ALLOCATION_RESIZE,  /* A realloc that made no new block. Its size only gives its chance. */
} allocation_kind;

enum { LARGE_BLOCK_BYTES = 64 << 10 }; /* Under --data, every block from this size is logged. */

typedef enum {
    WAIT_OTHER,
    WAIT_LOCK,
    WAIT_CONDITION,
    WAIT_SLEEP,
    WAIT_FILE,
    WAIT_NETWORK,
    WAIT_PIPE,
    WAIT_POLL,
    WAIT_CHILD,
    WAIT_CPU,
    WAIT_REASONS
} wait_reason;

enum { WAIT_MAX_LOOKS = 255 }; /* In one record. */

/* Waits for a CPU have no stack. A frame of module 0 with this address stands for one. */
#define ADDRESS_OF_CPU_WAIT 0xfffffffffffeULL

/* The parents of outermost frames. A frame's address is an ELF address inside the instruction
 * that was running: for a caller, its return address minus one. */
enum {
    NODE_WHOLE, /* The stack reaches the thread's entry point. */
    NODE_CUT,   /* There were more callers, or stacks are off. */
    NODE_FIRST,
};

/* A frame of module 0 with this address stands where frames are, or may be, missing. */
#define ADDRESS_OF_GAP 0xffffffffffffULL

/* The bits of a set of counters. */
typedef enum {
    COUNTER_CPU_NS,
    COUNTER_USER_US,
    COUNTER_SYSTEM_US,
    COUNTER_FAULTS, /* Minor and major. */
    COUNTER_MAJOR_FAULTS,
    COUNTER_SWITCHES, /* Voluntary and not. */
    COUNTER_PREEMPTIONS,
    COUNTER_EVENT,             /* The sampled event, where it is not time. */
    COUNTER_UNKEPT_EVENT_COST, /* Of event samples that were paused or lost; absent when 0. */
    COUNTER_UNKEPT_TICK_COST,  /* The same for tick samples. */
    COUNTER_QUEUED_NS,         /* Waiting for a CPU. */
    /* By read(), write() and their kin, without the agent's own. */
    COUNTER_READ_BYTES = 11,
    COUNTER_WRITE_BYTES,
    COUNTER_READ_CALLS,
    COUNTER_WRITE_CALLS,
    COUNTER_DISK_WRITE_BYTES, /* Of the bytes written, as many as it made dirty for a disk. */
    COUNTER_HARDWARE = 16,    /* And up: those named in process_header.counters. */
    COUNTER_LIMIT = 32,
} counter_id;

enum { MAX_HARDWARE_COUNTERS = COUNTER_LIMIT - COUNTER_HARDWARE };

typedef struct {
    uint32_t present, scaled;
    uint64_t values[COUNTER_LIMIT];
} counter_set;

typedef enum { MARKER_PHASE = 1, MARKER_COUNTER } marker_kind;

enum { MARKER_NAME_SIZE = 256, DURATION_BUCKETS = 464 };

/* One phase (a name under a parent) or one of the program's counters, with its exact totals. */
typedef struct {
    uint32_t id;     /* From 1. Phase 0 is "none". */
    uint32_t kind;   /* marker_kind */
    uint32_t parent; /* A phase with a lower id, or 0. */
    uint32_t module; /* With `address`, the first call that named it. */
    uint64_t address;
    char name[MARKER_NAME_SIZE];

    /* From here on the block changes as the process runs. */
    _Atomic uint64_t total_ns;                    /* Of a phase's ended instances. */
    _Atomic uint64_t value_bits;                  /* A counter's last value, */
    _Atomic uint64_t value_ns;                    /* and when it was set. */
    _Atomic uint64_t durations[DURATION_BUCKETS]; /* A phase's ended instances, by duration. */
} marker_block;

static_assert(sizeof(chunk_header) + sizeof(marker_block) <= CHUNK_ALIGNMENT, "one chunk each");

/* Durations below 32 ns have a bucket each, and then each power of two has 16, up to the last,
 * which takes everything from 4.2 s. Phases that long are always logged one by one. */
static inline unsigned duration_bucket(uint64_t ns)
{
    if (ns < 32)
        return (unsigned)ns;
    unsigned shift = 59 - (unsigned)__builtin_clzll(ns);
    unsigned bucket = shift * 16 + (unsigned)(ns >> shift);
    return bucket < DURATION_BUCKETS ? bucket : DURATION_BUCKETS - 1;
}

/* The shortest duration in a bucket. */
static inline uint64_t duration_bucket_start(unsigned bucket)
{
    return bucket < 32 ? bucket : (uint64_t)(16 + bucket % 16) << (bucket / 16 - 1);
}
