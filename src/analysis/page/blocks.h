/* The heap's blocks, from which the page works out what was live at any moment. They are the stream
 * of the cost "live". */
#pragma once

#include "analysis/page/spots.h"

/* `spots` must be at the heap's stream. */
void blocks_describe(page_content *content, spot_table *spots);
