// This file selects the frame that `locals`, `registers` and expressions refer to. Until `frame`
// chooses one it is the innermost, or on the thread that crashed, the one to blame.
#pragma once

#include "core/stack/selection.h"
#include "repl/language/command.h"

// The frame is found once for each call.
struct error *call_frame(struct call *call, const struct selected_frame **frame) MUST_CHECK;

// Until the next use of this, the call's frame is the thread's innermost. NULL undoes that.
void call_use_thread(struct call *call, const struct thread *thread);

// These two serve as members of struct expr_scope, whose context is the call.
struct error *call_find_local(void *context, const char *name, struct value *value) MUST_CHECK;
struct error *call_find_registers(void *context, const struct registers **registers) MUST_CHECK;
