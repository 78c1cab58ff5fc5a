/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes each piece of code to the packer once, and makes it write to the ring, each time that
 * it runs, which way it was left and the values from which its addresses follow. */
#pragma once

#include "tracer/tool/core.h"

IRSB *instrument(const IRSB *code);
