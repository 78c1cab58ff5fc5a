/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tracer/tool/watch.h"

#include <pub_tool_wordfm.h>

#include "tracer/tool/build.h"
#include "tracer/tool/channel.h"

#define NO_FRAME (~(Addr)0)

/* The loader enters a new TLS block in the thread's table a few returns after allocating it. */
enum { MAX_TLS_MODULES = 128, RETURNS_AFTER_LOADER_ALLOCATES = 4 };

typedef struct {
    watch_role role; /* Of the outermost allocator that the thread is in, or WATCH_NONE. */
    Addr cfa, return_address, first_argument;
    UInt scans_due;
    Addr locals[MAX_TLS_MODULES];
} watched_thread;

static WordFM *roles;
static watched_thread *threads, *running;
static Addr loader_start, loader_end;
/* A return that leaves the stack pointer at this or above is looked at. */
static Addr awaited_cfa = NO_FRAME;

void watch_open(void)
{
    roles = VG_(newFM)(VG_(malloc), "sect.roles", VG_(free), NULL);
    threads = VG_(malloc)("sect.threads", VG_N_THREADS * sizeof *threads);
}

void watch_add_answer(void)
{
    for (UInt i = 0; i < ring->watch_count && i < WIRE_MAX_WATCHES; i++)
        VG_(addToFM)(roles, ring->watches[i].address, ring->watches[i].role);
    if (!loader_end) {
        loader_start = ring->loader_start;
        loader_end = ring->loader_end;
    }
}

void watch_forget(Addr start, SizeT size)
{
    for (;;) {
        UWord address;
        VG_(initIterAtFM)(roles, start);
        Bool found = VG_(nextIterFM)(roles, &address, NULL) && address - start < size;
        VG_(doneIterFM)(roles);
        if (!found)
            return;
        VG_(delFromFM)(roles, NULL, NULL, address);
    }
}

static void await_return(void)
{
    awaited_cfa = running->role ? running->cfa : running->scans_due ? 0 : NO_FRAME;
}

void watch_begin_thread(ThreadId thread)
{
    VG_(memset)(&threads[thread], 0, sizeof *threads);
}

void watch_switch_to(ThreadId thread)
{
    running = &threads[thread];
    await_return();
}

Bool watch_is_in_allocator(ThreadId thread)
{
    return threads[thread].role != WATCH_NONE;
}

Bool watch_is_in_loader(Addr address)
{
    return address >= loader_start && address < loader_end;
}

/* glibc's table has two words for each module, from 1, and its length in entry -1. */
void watch_scan_locals(ThreadId thread)
{
    enum { ENTRY_BYTES = 16, MAX_PLAUSIBLE_LENGTH = 1 << 16 };
    Addr thread_pointer;
    VG_(get_shadow_regs_area)
    (thread, (UChar *)&thread_pointer, 0, REGISTER_THREAD_POINTER, sizeof thread_pointer);
    Addr table = thread_pointer ? peek(thread_pointer + THREAD_VECTOR_OFFSET) : 0;
    UWord length = table ? peek(table - ENTRY_BYTES) : 0;
    if (length > MAX_PLAUSIBLE_LENGTH || !length || !is_readable(table, (length + 1) * ENTRY_BYTES))
        return;
    for (UWord module = 1; module <= length && module < MAX_TLS_MODULES; module++) {
        Addr block = *(const Addr *)(table + module * ENTRY_BYTES);
        if (block != threads[thread].locals[module] && block && block != ~(Addr)0)
            EVENT(WIRE_LOCALS, module, block);
        threads[thread].locals[module] = block;
    }
}

static void on_marker(watch_role role, Addr name, ULong value)
{
    SizeT length = 0;
    Bool is_named = role == WATCH_PHASE_BEGIN || role == WATCH_COUNTER;
    while (is_named && length < TRACE_MAX_NAME_BYTES &&
           ((length && (name + length) % VKI_PAGE_SIZE) || is_readable(name + length, 1)) &&
           ((const HChar *)name)[length])
        length++;
    event_begin(WIRE_MARKER);
    event_add(role);
    event_add_bytes((const void *)name, length);
    event_add(value);
    event_end();
}

/* Allocators call each other, and only the outermost call is the program's. */
static void on_allocator(watch_role role, UWord first, UWord second, UWord third,
                         Addr stack_pointer, Addr link)
{
    Addr cfa = stack_pointer + CALL_PUSHES_BYTES;
    if (running->role && cfa <= running->cfa)
        return;
    running->role = role;
    running->cfa = cfa;
    running->return_address = CALL_PUSHES_BYTES ? *(const Addr *)link : link;
    running->first_argument = first;
    await_return();
    EVENT(WIRE_ENTER, role, first, second, third);
}

/* An allocator that threw is noticed at the next return past its frame, and gave nothing. */
static void leave_allocator(UWord result, Addr stack_pointer, Addr target)
{
    if (stack_pointer != running->cfa || target != running->return_address)
        result = 0;
    else if (running->role == WATCH_POSIX_MEMALIGN)
        result = (Int)result ? 0 : peek(running->first_argument);
    EVENT(WIRE_LEAVE, result);
    running->role = WATCH_NONE;
    if (!watch_is_in_loader(target))
        return;
    running->scans_due = RETURNS_AFTER_LOADER_ALLOCATES;
    watch_scan_locals(VG_(get_running_tid)());
}

static void on_return(UWord result, Addr stack_pointer, Addr target)
{
    if (running->role) {
        leave_allocator(result, stack_pointer, target);
    } else {
        running->scans_due--;
        watch_scan_locals(VG_(get_running_tid)());
    }
    await_return();
}

void watch_instrument_entry(IRSB *out, Addr start)
{
    UWord role;
    if (!VG_(lookupFM)(roles, NULL, &role, start))
        return;
    IRExpr *first = build_get(out, REGISTER_ARGUMENT_1);
    if (role >= WATCH_PHASE_BEGIN) {
        IRExpr *value = build_get(out, REGISTER_DOUBLE_ARGUMENT);
        build_call(out, NULL, on_marker, mkIRExprVec_3(build_word(role), first, value));
        return;
    }
    build_call(out, NULL, on_allocator,
               mkIRExprVec_6(build_word(role), first, build_get(out, REGISTER_ARGUMENT_2),
                             build_get(out, REGISTER_ARGUMENT_3),
                             build_get(out, REGISTER_STACK_POINTER),
                             build_get(out, REGISTER_LINK)));
}

void watch_instrument_return(IRSB *out, IRExpr *target)
{
    IRExpr *stack_pointer = build_get(out, REGISTER_STACK_POINTER);
    IRExpr *is_awaited = IRExpr_Binop(Iop_CmpLE64U, build_load(out, &awaited_cfa), stack_pointer);
    IRExpr *guard = build_value(out, is_awaited);
    build_call(out, guard, on_return,
               mkIRExprVec_3(build_get(out, REGISTER_RESULT), stack_pointer, target));
}
