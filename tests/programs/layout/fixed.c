#define FIXED 1
#include "layout/cases.h"
