/* One frame of 'sect top'. */
#pragma once

#include "analysis/profile/live_profile.h"
#include "output/print.h"

#define TOP_ORDER_NAMES "recent|self|total"
typedef enum { TOP_BY_RECENT, TOP_BY_SELF, TOP_BY_TOTAL, TOP_ORDERS } top_order;

typedef struct {
    live_list list; /* LIVE_LISTS shows them all. */
    top_order order;
    size_t limit;     /* Of each list's rows. */
    size_t first_row; /* Of the one list, or of the functions. Printing keeps it in range. */
    unsigned height;  /* Of the screen, or 0 for a frame that scrolls by. */
    bool is_held;
} top_view;

void top_frame_print(const live_profile *live, top_view *view, printer to);

/* Prints one object, on one line of stdout. */
void top_frame_print_json(const live_profile *live, const top_view *view);
