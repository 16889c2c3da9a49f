// This file finds the roots in one thread's frames, as .NET's collector would find them. Each
// runtime says what code a frame runs, and what its own native frames hold. A frame is marked as
// covered only if nothing else in it can keep an object alive.
#pragma once

#include "runtimes/dotnet/stack/gc_info.h"

enum code_kind {
    CODE_NATIVE,
    CODE_UNKNOWN, // The code is a stub, or its records cannot be read.
    CODE_BODY,
    CODE_HANDLER, // The code is the funclet of a catch, finally or fault block.
    CODE_FILTER,
};

struct frame_code {
    enum code_kind kind;
    uint64_t method_start;
    uint64_t gc_info;
    uint64_t keeper; // If the code can be unloaded, this object prevents that while it runs.
};

// A run is the native frames that follow one another, up to a managed frame or the end of the
// stack.
struct native_run {
    size_t first;
    size_t end;
    struct address_range stack;
    bool calls_funclet;
    bool calls_entry_point; // The run calls a method that is meant for native callers.
};

struct frame_walk;

struct frame_source {
    memory_reader *read_gc_info; // This is given the walk's instance.
    struct error *(*find_code)(void *instance, uint64_t address, struct frame_code *code);

    // This visits the references in the run, and says whether it has no others. Runs come in order.
    struct error *(*explain_run)(struct frame_walk *walk, const struct native_run *run,
                                 bool *is_explained);

    // This is NULL unless a handler is called with its parent's registers, of which the collector
    // then updates only those copies. It passes them from the handler's caller on to the parent.
    void (*inherit_registers)(struct frame_walk *walk, size_t caller, size_t parent);
};

struct frame_walk {
    const struct frame_source *source;
    const struct gc_info_format *format;
    struct program *program;
    void *instance;

    struct mapped_frame *frames;
    size_t count;
    frame_root_visitor *visit;
    void *context;

    // These are the addresses of the records of the exceptions that the thread is throwing.
    VECTOR(uint64_t) dispatches;
};

struct error *frame_walk_run(struct frame_walk *walk) MUST_CHECK;

// This gives the stack that a frame takes up. The index may be the count of frames, which has none.
struct address_range frame_walk_extent(const struct frame_walk *walk, size_t index);

// This visits references that lie side by side, on behalf of the frame that has the first.
struct error *frame_walk_visit_slots(struct frame_walk *walk, uint64_t first, uint64_t count)
    MUST_CHECK;

// The runtime may keep its own copy of a register, and update only that when an object moves. This
// gives the value to the frame, and to those of its callers that have inherited the stale one.
void frame_walk_correct(struct frame_walk *walk, size_t index, unsigned number, uint64_t value);
