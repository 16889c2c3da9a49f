// createdump records no exception in a minidump, nor does a dumper that finds a process waiting to
// be reported. The exception is then still on the stack of its thread.
#pragma once

#include "core/stack/frames.h"

// If no thread has a signal, and one is in the system's last handler, this makes that thread look
// as it would if the dump had recorded its exception. It reorders the target's threads.
struct error *program_recover_unhandled(struct program *program) MUST_CHECK;
