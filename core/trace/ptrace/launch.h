// Starts a program that waits, before its exec, until it is told to go on.
#pragma once

#include <sys/resource.h>

#include "core/base/error.h"

struct launch_options {
    char *const *arguments; // ends with NULL; the first is looked up in PATH
    bool without_input;     // coredig reads its own standard input
    bool output_to_errors;  // coredig's standard output is for programs to read
    struct rlimit descriptor_limit;
};

struct launch {
    uint64_t pid;
    int gate; // closing it lets the program go on
};

struct error *launch_start(const struct launch_options *options, struct launch *launch) MUST_CHECK;

// Lets it go on. It exits with status 127 if it cannot exec.
void launch_open_gate(struct launch *launch);
