// GC info is the compiler's record of where a method keeps references at each point of its code.
// The just-in-time compiler, ReadyToRun and Native AOT all write the same format.
#pragma once

#include "runtimes/dotnet/stack/bit_stream.h"
#include "runtimes/dotnet/stack/encodings.h"

// The first three have the format's own numbers.
enum slot_base {
    SLOT_FROM_CALLER,
    SLOT_FROM_STACK_POINTER,
    SLOT_FROM_FRAME_POINTER,
    SLOT_IS_REGISTER,
};

// Interior references keep their objects alive like any other, so they are not marked.
struct gc_slot {
    enum slot_base base;
    int64_t place; // This is an offset in bytes, or the processor's own number for a register.
    bool is_pinning;
};

enum point_kind {
    POINT_UNSAFE,   // No collection can happen here, so nothing is recorded.
    POINT_UNLISTED, // If a collection can happen in this call, only the untracked slots are live.
    POINT_SAFE,
};

struct live_slots {
    enum point_kind point;
    bool is_called_by_native_code;
    unsigned frame_register; // This is the processor's own number.
    VECTOR(struct gc_slot) slots;
};

// The offset counts from the method's start, for its funclets too.
struct error *gc_info_find_live(const struct gc_info_format *format, struct bit_stream *stream,
                                uint64_t offset, bool is_return_address, struct live_slots *live)
    MUST_CHECK;
