// The command line as the manuals show it. repl/cli/options.c reads it.
#pragma once

#define COREDIG_VERSION "0.1.0"

// As help shows them.
struct flag {
    const char *form;
    const char *help;
};

extern const struct flag flags[]; // ends with a NULL form

extern const char *const usage_forms[]; // ends with NULL
