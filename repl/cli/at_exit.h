// This file runs the commands of --at-exit, at the last moment of a program that coredig started.
#pragma once

#include "repl/session/session.h"
#include "repl/syntax/words.h"

// This lets the program run until it calls exit, runs the commands, and lets it end. It fails if a
// command does, or if the program fails or ends in another way.
struct error *at_exit_run(struct session *session, const strings *commands) MUST_CHECK;
