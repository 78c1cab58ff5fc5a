/* Takes turns at one address with libother_plugin.so, whose frame has another size. */
#include "workload.h"

#ifndef FRAME_SIZE
#define FRAME_SIZE 16
#endif

DISTINCT void call_back(void *(*function)(void *))
{
    char frame[FRAME_SIZE] = "";
    BURN(0.0003);
    function(frame);
}
