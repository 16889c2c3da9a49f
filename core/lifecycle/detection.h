// This file finds the plugin for a program's runtime, and how much of that runtime can be read.
#pragma once

#include "core/program/program.h"

// A runtime that cannot be read is no failure, but becomes the program's `runtime_problem`.
struct error *program_detect_runtime(struct program *program) MUST_CHECK;
