// This file names the code that the JVM generates for its own use. The stubs that share a blob are
// told apart by a list that only libjvm's symbols lead to; without those, each has its blob's name.
#pragma once

#include "runtimes/hotspot/code/code.h"

struct named_stub {
    uint64_t start;
    uint64_t end;
    uint64_t name; // This is the address of its text.
};

// A zeroed table is empty.
struct stub_names {
    VECTOR(struct named_stub) stubs; // They are in the order of their addresses.
    uint64_t newest;                 // The JVM's list began with this entry when it was read.
    struct map texts;
};

void stub_names_deinit(struct stub_names *names);

// The name lives as long as the instance. The start is left as it is if the stub is a whole blob.
struct error *stub_names_find(struct hotspot *jvm, struct stub_names *names,
                              const struct code_blob *blob, uint64_t address, const char **name,
                              uint64_t *start) MUST_CHECK;
