/* Markers for sect: phases, counters, pause and resume. For C and C++.
 *
 * There is nothing to link. The calls reach libsect.so when it is preloaded, and cost one test
 * when it is not. -DSECT_DISABLE compiles them out. Any thread may call any of them.
 *
 * SPDX-License-Identifier: MIT */
#ifndef SECT_H
#define SECT_H

#if defined(SECT_DISABLE) || !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__))
#define SECT_CALL_(function, parameters, arguments) (void)0
#else

/* The address of a function of the agent, or null. It is read from the global offset table by
 * hand: without -fPIC, compilers and linkers settle a weak symbol as absent once and for all. */
#ifdef __x86_64__
#define SECT_LOAD_(name) "{movq " name "@GOTPCREL(%%rip), %0|mov %0, [rip + " name "@GOTPCREL]}"
#else
#define SECT_LOAD_(name) "adrp %0, :got:" name "\n\tldr %0, [%0, :got_lo12:" name "]"
#endif

#define SECT_CALL_(function, parameters, arguments)                                                \
    do {                                                                                           \
        void(*sect_function_) parameters; /* NOLINT(bugprone-macro-parentheses) */                 \
        __asm__(".weak " #function "\n\t" SECT_LOAD_(#function) : "=r"(sect_function_));           \
        if (__builtin_expect(!!sect_function_, 0))                                                 \
            sect_function_ arguments;                                                              \
    } while (0)
#endif

#define SECT_INLINE_ static __inline__ __attribute__((__always_inline__, __unused__))

/* Opens a phase in this thread, inside the one that is open. The name is copied. A thread with no
 * open phase counts as being in the main thread's. */
SECT_INLINE_ void sect_phase_begin(const char *name)
{
    (void)name;
    SECT_CALL_(sect_agent_phase_begin, (const char *), (name));
}

/* Closes this thread's innermost phase. */
SECT_INLINE_ void sect_phase_end(void)
{
    SECT_CALL_(sect_agent_phase_end, (void), ());
}

/* Records a value of the program's own, such as a queue's length. It holds until the next. */
SECT_INLINE_ void sect_counter(const char *name, double value)
{
    (void)name;
    (void)value;
    SECT_CALL_(sect_agent_counter, (const char *, double), (name, value));
}

/* Stops keeping samples, in the whole process. Calls do not nest. */
SECT_INLINE_ void sect_pause(void)
{
    SECT_CALL_(sect_agent_pause, (void), ());
}

SECT_INLINE_ void sect_resume(void)
{
    SECT_CALL_(sect_agent_resume, (void), ());
}

SECT_INLINE_ void sect_scope_end_(const int *scope)
{
    (void)scope;
    sect_phase_end();
}

#define SECT_PASTE_(prefix, number) prefix##number
#define SECT_SCOPE_(number) SECT_PASTE_(sect_scope_, number)

/* A phase that lasts to the end of the enclosing scope, however that is left (but for longjmp). */
#define SECT_PHASE(name)                                                                           \
    const int SECT_SCOPE_(__COUNTER__) __attribute__((__cleanup__(sect_scope_end_), __unused__)) = \
        (sect_phase_begin(name), 0)

#endif
