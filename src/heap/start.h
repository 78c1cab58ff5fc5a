/* The loader runs the constructors of a program's libraries before the agent's. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Counts an allocation that was made before the agent's start, and starts it once they add up. */
void start_agent_if_due(size_t size, uint64_t caller);
