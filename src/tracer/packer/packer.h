/* Turns what the Valgrind tool reports into a trace, while the program runs. Each traced process
 * has a packer, which forks when it forks. The packer decides what is kept. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/failure.h"
#include "session/run.h"

typedef struct {
    bool starts_paused;
    const char *const *phases, *const *functions; /* Keep only what runs in one of these. */
    size_t phase_count, function_count;
    uint64_t burst, burst_period; /* In instructions; 0 for no bursts. */
} packer_settings;

typedef enum {
    NOTICE_CANNOT_WRITE,
    NOTICE_PROCESS_LOST,
    NOTICE_UNKNOWN_INSTRUCTION,
    NOTICE_MARKERS_DROPPED,
    NOTICE_KINDS,
} packer_notice_kind;

typedef struct {
    atomic_bool is_taken, is_ready;
    failure text;
} packer_notice;

/* In memory that 'sect trace' shares with every packer. Only the first notice of a kind is kept. */
typedef struct {
    run_identity run; /* Set before the tool starts. */
    _Atomic uint64_t instructions, accesses, skipped, file_bytes;
    _Atomic uint32_t programs; /* That have begun. */
    _Atomic uint32_t running;  /* Packers whose process has not been seen to end. */
    _Atomic uint32_t
        finishing; /* Packers to wait for: the first, and those whose process exited. */
    atomic_bool has_entered_phase, has_entered_function, has_resumed;
    atomic_bool was_first_cut; /* The first process ended, and the tool did not say so. */
    packer_notice notices[NOTICE_KINDS];
} packer_status;

/* Becomes the packer of the tool at the other end of `socket`, and exits when that process and
 * those it started have gone. The caller has counted it in `running` and `finishing`. */
_Noreturn void packer_serve(int socket, const packer_settings *settings, packer_status *status);
