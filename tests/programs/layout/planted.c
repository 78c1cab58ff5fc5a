#define FIXED 0
#include "layout/cases.h"
