/* What the targets that read a load do with it. */
#pragma once

#include "synth/model/model.h"

/* Whatever a parser takes must be written as a model that is taken too, and stays the same. This
 * frees `model`. */
void load_use(load_model *model);
