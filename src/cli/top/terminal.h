/* Takes over the terminal for a screen that refreshes, and gives it back however the command ends
 * or is suspended. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { KEY_NONE, KEY_REDRAW = 256, KEY_UP, KEY_DOWN, KEY_PAGE_UP, KEY_PAGE_DOWN };

/* False, with nothing changed, unless stdout is a capable terminal and we are in its foreground. */
bool top_terminal_enter(void);
void top_terminal_leave(void);

unsigned top_terminal_height(void);

/* Replaces the screen with these lines, as far as they fit. */
void top_terminal_draw(const char *lines);

/* The next key; KEY_REDRAW when the screen was resized or resumed; KEY_NONE when none came. */
int top_terminal_wait(uint64_t timeout_ns);
