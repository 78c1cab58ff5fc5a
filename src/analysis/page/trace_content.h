/* Describes one trace to the page. src/explorer/memory/model.js has the types. */
#pragma once

#include <jansson.h>

#include "analysis/cache/shape.h"
#include "analysis/memory/replay.h"

/* Adds its fields to `head`, in four passes. The source's `data` must want fields. */
bool trace_content_describe(json_t *head, replay_source *source, const cache_setup *caches,
                            failure *why);
