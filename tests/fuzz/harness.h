// What the fuzz targets share. Each is a libFuzzer target; tests/fuzz/seeded.c drives one without
// it.
#pragma once

#include "repl/session/session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Its output goes nowhere.
void quiet_session_init(struct session *session);
void quiet_session_deinit(struct session *session);

// Runs the commands that read the most of a dump, whether or not each succeeds. Gives the number
// that failed or were partial.
unsigned run_main_commands(struct session *session);

// This does the same in a session of its own, for a dump that has these bytes.
void run_main_commands_on(const uint8_t *data, size_t size);
