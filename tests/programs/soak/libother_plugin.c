#define FRAME_SIZE 100
#include "libplugin.c" // NOLINT(bugprone-suspicious-include)
