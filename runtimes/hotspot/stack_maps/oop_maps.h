// This file reads the maps that the JVM's compilers record wherever their code can be stopped.
#pragma once

#include "runtimes/hotspot/code/code.h"

// The JVM numbers the halves of registers, and then the four-byte slots from the stack pointer up.
enum {
    LOCATION_SIZE = 4
};

struct oop_location {
    uint32_t number;
    bool is_register;
};

enum oop_kind {
    OOP_WIDE,
    OOP_NARROW,
    OOP_SAVED_REGISTER, // A stub has stored one of its caller's registers there.
    OOP_DERIVED,        // It points into an object that the map also lists.
    OOP_OTHER,          // Old versions also list values that are no references.
};

struct oop_entry {
    enum oop_kind kind;
    struct oop_location location;
    uint32_t saved_register;
    const char *method; // It has the value as a local, and may have been inlined. It may be NULL.
};

struct oop_map {
    struct oop_entry *entries;
    size_t count;

    // These are the classes and loaders that cannot be unloaded while the code has a frame.
    const uint64_t *keepers;
    size_t keeper_count;
};

// This fails with ERROR_NOT_FOUND if the code has no map at the address.
struct error *oop_map_read(struct hotspot *jvm, struct arena *arena, const struct code_blob *blob,
                           uint64_t address, struct oop_map *map) MUST_CHECK;

// A frame has to keep such a class loaded, for the sake of its code.
struct error *class_can_unload(struct hotspot *jvm, uint64_t class, bool *can_unload) MUST_CHECK;
