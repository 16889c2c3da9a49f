// These tables describe the command line as the manuals show it. repl/cli/options.c parses it.
#pragma once

#define COREDIG_VERSION "0.1.0"

// A flag is an option of the command line, as help shows it.
struct flag {
    const char *form;
    const char *help;
};

extern const struct flag flags[]; // The list ends with a NULL form.

extern const char *const usage_forms[]; // The list ends with NULL.
