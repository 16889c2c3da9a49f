// The code cache: the interpreter, compiled methods and stubs. Nothing here is cached, since code
// comes and goes while a process runs.
#pragma once

#include "core/symbols/debug_info.h"
#include "runtimes/hotspot/instance.h"

enum code_kind {
    CODE_NONE,
    CODE_INTERPRETER,
    CODE_COMPILED, // a method, or the wrapper of a native one
    CODE_STUB,
    CODE_JUMP, // a stub that only picks a method, and has no frame
};

struct code_blob {
    enum code_kind kind;
    uint64_t address;
    uint64_t start;          // of its instructions
    uint64_t frame_size;     // with the return address; 0 if it keeps a frame pointer instead
    uint64_t frame_complete; // where it has that much
    uint64_t method;         // of compiled code
};

struct error *code_blob_at(struct hotspot *jvm, uint64_t address, struct code_blob *blob)
    MUST_CHECK;

// The methods that compiled code is in at a return address, the innermost first. The count stays 0
// if the compiler recorded nothing there.
struct error *code_sources(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                           uint64_t stack_pointer, struct source_chain *chain) MUST_CHECK;
