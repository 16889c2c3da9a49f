// This file reads the contract descriptor, in which CoreCLR 9 and Native AOT 11, and their
// successors, publish many of their offsets, constants and variables.
#pragma once

#include "runtimes/common/published.h"

#define DESCRIPTOR_EXPORT "DotNetRuntimeContractDescriptor"
#define DESCRIPTOR_MAGIC "DNCCDAC"

enum {
    // From this version on a runtime is read by its descriptor, and never without it.
    FIRST_DESCRIBED_VERSION = 11,
};

struct descriptor {
    uint64_t address; // It is 0 if the target lacks the descriptor, or its text.
    bool is_native_aot;
    bool has_collector; // The collector has started, and has added a descriptor of its own.
    char version[64];   // It reads like "11.0.0", and is empty before that version.
};

// This reads the runtime's descriptor and those that it leads to. A key is "Type.Field", "Type.!"
// for a size, or the name of a constant or a variable. A variable's value is its address.
struct error *descriptor_read(struct program *program, struct module *module,
                              struct published *published, struct descriptor *descriptor)
    MUST_CHECK;

// This takes away the rows that a descriptor may publish and this one does not, so that none of
// them gets an older version's value.
void descriptor_drop_unpublished(struct layout *layout);
