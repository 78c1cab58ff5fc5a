/* The command line of an emitted load. */
#pragma once

#include "synth/runtime/player.h"

int load_main(const load *whole, int argc, char **argv);
