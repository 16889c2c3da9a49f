// This file reads the code cache: the interpreter, compiled methods and stubs. Nothing here is
// cached, since code comes and goes while a process runs; points.h does that.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

enum code_kind {
    CODE_NONE,
    CODE_INTERPRETER,
    CODE_COMPILED, // It is a method, or the wrapper of a native one.
    CODE_STUB,
    CODE_JUMP, // It is a stub that only picks a method, and has no frame.
};

enum {
    LONGEST_BLOB_NAME = 64
};

struct code_blob {
    enum code_kind kind;
    char name[LONGEST_BLOB_NAME + 1];
    uint64_t address;
    uint64_t start; // Its instructions start here.
    uint64_t end;

    // The size includes the return address. It is 0 if the code keeps a frame pointer instead.
    uint64_t frame_size;

    uint64_t frame_complete; // From this address on, the frame has its whole size.
    uint64_t method;         // It is the Method, if the code is compiled.
};

// This gives the address of the blob that has the code, or 0.
struct error *code_locate(struct hotspot *jvm, uint64_t address, uint64_t *blob) MUST_CHECK;

struct error *code_blob_at(struct hotspot *jvm, uint64_t address, struct code_blob *blob)
    MUST_CHECK;

// A frame whose code has been given up returns to a handler, and keeps its own address.
struct error *code_is_deoptimised(struct hotspot *jvm, const struct code_blob *blob,
                                  uint64_t address, bool *is_deoptimised) MUST_CHECK;
struct error *code_original_address(struct hotspot *jvm, const struct code_blob *blob,
                                    uint64_t stack_pointer, uint64_t *address) MUST_CHECK;

// A scope is what the compiler recorded of one of the methods that it merged.
struct code_scope {
    uint64_t method;
    uint32_t position; // It counts from the start of the bytecode.

    // These are the addresses of lists that say where the values are, or 0 if there are none.
    uint64_t locals;
    uint64_t operands;
    uint64_t locks;
};

struct code_scopes {
    struct code_scope items[MOST_INLINED]; // The innermost is first.
    size_t count;
    bool is_exact; // They were recorded for the very address that was asked about.
};

// A place is an address for which the compiler recorded scopes. It describes the instructions that
// lead up to it. Each call that can stop for a safepoint returns to one.
struct error *code_has_place(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                             bool *has_place) MUST_CHECK;

// The count is 0 unless the address is a place.
struct error *code_scopes_at(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                             struct code_scopes *scopes) MUST_CHECK;

// This gives the scopes of the first place that is not before the address.
struct error *code_scopes_near(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                               struct code_scopes *scopes) MUST_CHECK;
