/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Valgrind tool behind 'sect trace'. It reports all that the program does, and looks nothing
 * up: the packer, in another process, decides what is kept. */
#include "config.h"
#include "tracer/tool/channel.h"
#include "tracer/tool/instrument.h"
#include "tracer/tool/watch.h"

static Bool has_started; /* Until the first instruction, what is mapped is the kernel's doing. */

static void announce_process(void)
{
    HChar command[2048];
    UInt length = VG_(snprintf)(command, sizeof command, "%s", VG_(args_the_exename));
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_client)) && length < sizeof command - 1; i++)
        length += VG_(snprintf)(command + length, (Int)(sizeof command - length), " %s",
                                *(HChar **)VG_(indexXA)(VG_(args_for_client), i));
    event_begin(WIRE_PROCESS);
    event_add(VG_(getpid)());
    event_add(VG_(getppid)());
    event_add_string(VG_(basename)(VG_(args_the_exename)));
    event_add_string(command);
    event_end();
}

/* Threads */

static void on_run(ThreadId thread, ULong blocks_so_far)
{
    (void)blocks_so_far;
    EVENT(WIRE_RUN, thread, VG_(get_SP)(thread));
    watch_switch_to(thread);
    watch_scan_locals(thread);
}

static void on_thread_start(ThreadId thread)
{
    has_started = True;
    watch_begin_thread(thread);
    Addr end = VG_(thread_get_stack_max)(thread) + 1;
    EVENT(WIRE_THREAD_START, thread, VG_(gettid)(), end - VG_(thread_get_stack_size)(thread), end);
}

/* A thread that the program never named has the name of the tool's executable. */
static void on_thread_end(ThreadId thread)
{
    HChar name[17] = "";
    VG_(prctl)(VKI_PR_GET_NAME, (Addr)name, 0, 0, 0);
    event_begin(WIRE_THREAD_END);
    event_add(thread);
    event_add_string(VG_(strncmp)(name, "sect-" VALGRIND_PLATFORM, 15) ? name : "");
    event_end();
}

static void on_signal(ThreadId thread, Int number, Bool on_own_stack)
{
    (void)on_own_stack;
    EVENT(WIRE_SIGNAL, thread, VG_(get_SP)(thread), number, VG_(get_IP)(thread));
}

static void before_fork(ThreadId thread)
{
    on_run(thread, 0);
    channel_prepare_fork();
}

static void after_fork_in_parent(ThreadId thread)
{
    (void)thread;
    channel_resume_parent();
}

static void after_fork_in_child(ThreadId thread)
{
    (void)thread;
    channel_resume_child();
    announce_process();
}

/* Memory */

static void on_protection(Addr start, SizeT size, Bool readable, Bool writable, Bool executable)
{
    (void)size, (void)readable, (void)writable;
    const NSegment *segment = executable ? VG_(am_find_nsegment)(start) : NULL;
    const HChar *path = segment ? VG_(am_get_filename)(segment) : NULL;
    if (!path)
        return;
    event_begin(WIRE_CODE_MAPPED);
    event_add(start);
    event_add(segment->offset + (start - segment->start));
    event_add(!has_started || watch_is_in_loader(VG_(get_IP)(VG_(get_running_tid)())));
    event_add_string(path);
    event_end();
    if (channel_drain())
        watch_add_answer();
}

static void on_mapping(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                       ULong debug_information)
{
    (void)debug_information;
    watch_forget(start, size);
    on_protection(start, size, readable, writable, executable);
}

static mapping_owner owner_of_mapping(ThreadId thread)
{
    if (watch_is_in_allocator(thread))
        return OWNER_ALLOCATOR;
    return watch_is_in_loader(VG_(get_IP)(thread)) ? OWNER_LOADER : OWNER_PROGRAM;
}

static void on_break_raised(Addr start, SizeT size, ThreadId thread)
{
    (void)thread;
    EVENT(WIRE_MAPPED, start, size, OWNER_ALLOCATOR);
}

static void on_break_lowered(Addr start, SizeT size)
{
    EVENT(WIRE_UNMAPPED, start, size);
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
    (void)thread, (void)number, (void)arguments, (void)count;
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result)
{
    (void)count;
    channel_resume_parent(); /* The core does not tell of a fork that failed. */
    if (sr_isError(result) ||
        (number != __NR_mmap && number != __NR_mremap && number != __NR_munmap))
        return;
    EVENT(WIRE_RUN, thread, VG_(get_SP)(thread));
    if (number != __NR_mmap)
        EVENT(WIRE_UNMAPPED, arguments[0], VG_PGROUNDUP(arguments[1]));
    if (number != __NR_munmap)
        EVENT(WIRE_MAPPED, sr_Res(result), VG_PGROUNDUP(arguments[number == __NR_mmap ? 1 : 2]),
              owner_of_mapping(thread));
}

/* The core's reader of debug information is slow, and older ones abort on clang's DWARF 5. The
 * linker puts this in its place. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_tool_files, Int descriptor);
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_tool_files, Int descriptor)
{
    (void)address, (void)allow_tool_files, (void)descriptor;
    return 0;
}

/* Life of the tool */

static IRSB *on_translation(VgCallbackClosure *closure, IRSB *code, const VexGuestLayout *layout,
                            const VexGuestExtents *extents, const VexArchInfo *host,
                            IRType guest_word, IRType host_word)
{
    (void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    return instrument(code);
}

static Bool on_option(const HChar *option)
{
    return VG_(strncmp)(option, WIRE_SOCKET_OPTION, sizeof WIRE_SOCKET_OPTION - 1) == 0;
}

static void print_no_usage(void)
{
}

static void begin(void)
{
    /* Blocks must be the program's own, and a load counts even if nothing uses its value. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtEachInsn;
    VG_(clo_px_file_backed) = VexRegUpdAllregsAtEachInsn;
    watch_open();
    channel_open();
    announce_process();
    VG_(atfork)(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void end(Int status)
{
    (void)status;
    channel_close();
}

static void introduce(void)
{
    VG_(details_name)("sect");
    VG_(details_version)(SECT_VERSION);
    VG_(details_description)("the tracer of blocks and memory accesses");
    VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("the maintainers of sect");
    VG_(details_avg_translation_sizeB)(400);
    VG_(basic_tool_funcs)(begin, on_translation, end);
    VG_(needs_command_line_options)(on_option, print_no_usage, print_no_usage);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(track_start_client_code)(on_run);
    VG_(track_pre_thread_first_insn)(on_thread_start);
    VG_(track_pre_thread_ll_exit)(on_thread_end);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_new_mem_startup)(on_mapping);
    VG_(track_new_mem_mmap)(on_mapping);
    VG_(track_change_mem_mprotect)(on_protection);
    VG_(track_new_mem_brk)(on_break_raised);
    VG_(track_die_mem_brk)(on_break_lowered);
    VG_(track_die_mem_munmap)(watch_forget);
}

VG_DETERMINE_INTERFACE_VERSION(introduce)
