// This file finds the tables that a method's ConstMethod ends with.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

enum {
    ACCESS_STATIC = 0x8,
    ACCESS_NATIVE = 0x100,
};

struct handler {
    uint16_t start;
    uint16_t end;
    uint16_t target;
    uint16_t type; // It is 0 if the handler catches everything.
};

// The name and the descriptors are indices into the pool of constants.
struct declared_variable {
    uint16_t start;
    uint16_t length;
    uint16_t name;
    uint16_t descriptor;
    uint16_t generic_descriptor;
    uint16_t slot;
};

// These are the flags that say which tables a method has.
enum method_table {
    TABLE_CHECKED_EXCEPTIONS = 0x2,
    TABLE_VARIABLES = 0x4,
    TABLE_HANDLERS = 0x8,
    TABLE_PARAMETERS = 0x20,
};

// The count is 0 if the method has no such table.
struct error *method_find_table(struct hotspot *jvm, uint64_t constant, enum method_table wanted,
                                uint64_t *start, uint64_t *count) MUST_CHECK;
