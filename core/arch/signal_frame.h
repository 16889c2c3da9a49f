// This file reads what Linux saves on a stack when it calls a signal's handler.
#pragma once

#include "core/api/code.h"

// This is `read_signal_frame` of struct system.
struct error *linux_read_signal_frame(struct target *target, uint64_t context,
                                      struct signal_frame *frame) MUST_CHECK;
