// The interactive prompt has line editing, history and completion. A failure does not end it.
#pragma once

#include "repl/session/session.h"

void prompt_run(struct session *session);
