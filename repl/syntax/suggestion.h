// Finds the name that a mistyped one was meant to be.
#pragma once

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; // NULL until a candidate is close enough
    size_t distance;
};

// Keeps the nearest so far, and of equals the first. The candidate must outlive the suggestion.
void suggestion_consider(struct suggestion *suggestion, const char *candidate);
