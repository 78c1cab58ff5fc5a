/* Preloaded into a traced program, so that the markers of sect.h find functions to call. The tool
 * sees each call with its arguments, so they need do nothing. It needs no C library. */

/* The bodies differ, so that no compiler or linker gives two of them one address. */
#define MARKER(name, number)                                                                       \
    int name(void);                                                                                \
    int name(void)                                                                                 \
    {                                                                                              \
        return number;                                                                             \
    }

MARKER(sect_agent_phase_begin, 1)
MARKER(sect_agent_phase_end, 2)
MARKER(sect_agent_counter, 3)
MARKER(sect_agent_pause, 4)
MARKER(sect_agent_resume, 5)
