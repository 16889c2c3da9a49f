// This file handles signals. None that can be caught ends or suspends coredig while it still holds
// a process.
#pragma once

#include "repl/session/session.h"

void signals_install(struct session *session);

// While coredig waits for a script's next line, a signal must break the read; elsewhere it must not
// break a write in the middle of a row.
void signals_break_reads(bool breaking);

bool signals_ask_to_end(void);

// If a signal asked coredig to end, this ends it by that signal.
void signals_finish(void);
