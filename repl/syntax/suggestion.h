// This file finds the name that a mistyped one was meant to be.
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; // The best name is NULL until a candidate is close enough.
    size_t distance;
};

// This keeps the nearest candidate so far, and of equals the first. The candidate must outlive the
// suggestion.
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
