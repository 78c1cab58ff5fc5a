/* Starts the observer of waits for a run that has no 'sect record': the command 'sect observe', as
 * an orphan, so that the program has no child to notice. */
#pragma once

/* Does so if SECT_WAITS asks for it. Call it in the process that began the run, before main. */
void outside_start_observer(const char *sect_path);
