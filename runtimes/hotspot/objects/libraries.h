// This file has what is known of Java's libraries, for telling their classes from a program's own.
#pragma once

#include "core/plugin.h"

// The paths are those of jars or folders, and NULL if unknown.
struct class_source {
    const char *package;
    const char *path;
};

// `main` is the source of the main class, and its package is empty if that is unknown.
bool class_is_library(const struct class_source *class, const struct class_source *main);
