/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Valgrind's core, and what differs between processors. The tool has no C library. */
#pragma once

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_guest.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vkiscnums.h>

#include "format/wire.h"

/* The core has these two, and declares them in headers that it does not install. */
SysRes VG_(do_syscall)(UWord number, UWord, UWord, UWord, UWord, UWord, UWord, UWord, UWord);
/* Moves a descriptor to where the program cannot reach it. */
Int VG_(safe_fd)(Int descriptor);

#define REGISTER(name) offsetof(VexGuestArchState, guest_##name)

#ifdef VGA_amd64
enum {
    REGISTER_STACK_POINTER = REGISTER(RSP),
    REGISTER_THREAD_POINTER = REGISTER(FS_CONST),
    REGISTER_ARGUMENT_1 = REGISTER(RDI),
    REGISTER_ARGUMENT_2 = REGISTER(RSI),
    REGISTER_ARGUMENT_3 = REGISTER(RDX),
    REGISTER_DOUBLE_ARGUMENT = REGISTER(YMM0),
    REGISTER_RESULT = REGISTER(RAX),
    REGISTER_LINK = REGISTER(RSP), /* There is none: the return address is where this points. */
    THREAD_VECTOR_OFFSET = 8,      /* From the thread pointer to glibc's table of TLS blocks. */
};
#define DELIBERATE_TRAP "\x0f\x0b"
#else
enum {
    REGISTER_STACK_POINTER = REGISTER(XSP),
    REGISTER_THREAD_POINTER = REGISTER(TPIDR_EL0),
    REGISTER_ARGUMENT_1 = REGISTER(X0),
    REGISTER_ARGUMENT_2 = REGISTER(X1),
    REGISTER_ARGUMENT_3 = REGISTER(X2),
    REGISTER_DOUBLE_ARGUMENT = REGISTER(Q0),
    REGISTER_RESULT = REGISTER(X0),
    REGISTER_LINK = REGISTER(X30),
    THREAD_VECTOR_OFFSET = 0,
};
#define DELIBERATE_TRAP "\0\0"
#endif

static inline Bool is_readable(Addr address, SizeT size)
{
    return VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ);
}

/* A word of the program's memory, or 0 if there is none. */
static inline UWord peek(Addr address)
{
    return is_readable(address, sizeof(UWord)) ? *(const UWord *)address : 0;
}
