/* What the targets that read a load do with it. */
#pragma once

#include "synth/model/model.h"

/* Whatever a parser takes must be written as a model that is taken too, and stays the same. This
 * frees `model`. */
void load_use(load_model *model);

/* A fit plays its trials, so these flags keep them few and small whatever the input asks for. */
#define BRIEF_FIT " --static --no-pid --no-cases --i1 4K,4,64 --d1 4K,4,64 --ll 32K,8,64 -o fitted"

/* If a fit has written a model, checks that it reads as load_use() wants, and removes it. */
void load_use_fitted(void);
