/* What a sample costs the thread that it interrupts. Most of that is the kernel's, and the agent
 * cannot see it, so it is measured here with a timer and a signal of our own. */
#pragma once

/* In seconds, on this machine; 0 if it cannot be told. It takes about 10 ms of CPU time. */
double sample_cost_measure(void);
