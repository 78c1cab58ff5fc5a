/* All that differs between processors. Each one's header gives:
 *
 *   REGISTER_*                DWARF numbers of the registers that the stack walk follows
 *   PROGRAM_COUNTER           the same for the program counter
 *   SECCOMP_ARCHITECTURE      how a seccomp filter knows this processor
 *   arch_system_call          a system call that returns -errno and leaves errno alone
 *   arch_call_on_stack        calls a function on another stack
 *   arch_read_context         the registers of a signal's context, and its program counter
 *   SIGNAL_CONTEXT_OFFSET     where that context is, from the stack pointer at the trampoline
 *   ENTRY_CFA_OFFSET          how many bytes a call pushes
 *   arch_read_counter         one of the PMU's registers, where the kernel allows it
 *   COUNTER_ACCESS_REQUEST    the bits of an event's config1 that ask for that
 *   arch_is_frameless         whether code without unwind tables is known to have no frame
 *   arch_frameless_push       how many bytes such code has pushed; reads from code - 16 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __x86_64__
#include "agent/arch/x86_64.h"
#else
#include "agent/arch/aarch64.h"
#endif
