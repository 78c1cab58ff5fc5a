/* What differs between processors, beyond capture/unwind/registers.h. Each one's header gives:
 *
 *   SECCOMP_ARCHITECTURE      how a seccomp filter knows this processor
 *   arch_call_on_stack        calls a function on another stack
 *   arch_read_counter         one of the PMU's registers, where the kernel allows it
 *   COUNTER_ACCESS_REQUEST    the bits of an event's config1 that ask for that */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "base/system_call.h"

#ifdef __x86_64__
#include "agent/arch/x86_64.h"
#else
#include "agent/arch/aarch64.h"
#endif
