/* A path's name in one line. */
#pragma once

#include "analysis/paths/path_list.h"

/* "read -> parse -> solve", by functions where it has several. A long path loses its middle. */
const char *path_summary(arena *memory, const sequence *run, const path *listed);
