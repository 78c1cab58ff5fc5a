/* The same waits in frames that are found by a frame pointer, which /proc does not tell. */
#include "waits/kinds.c" /* NOLINT(bugprone-suspicious-include) */
