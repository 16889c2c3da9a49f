// This file starts a program that waits, before its exec, until it is told to go on.
#pragma once

#include <sys/resource.h>

#include "core/base/error.h"

struct launch_options {
    char *const *arguments; // The list ends with NULL, and its first word is looked up in PATH.
    bool without_input;     // The program gets no standard input, since coredig reads its own.
    // The program's output goes to standard error, since coredig's is for programs to read.
    bool output_to_errors;
    struct rlimit descriptor_limit;
};

struct launch {
    uint64_t pid;
    int gate; // Closing this descriptor lets the program go on.
};

struct error *launch_start(const struct launch_options *options, struct launch *launch) MUST_CHECK;

// This lets the program go on. The program exits with status 127 if it cannot exec.
void launch_open_gate(struct launch *launch);
