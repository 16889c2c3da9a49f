// This file visits the references that a thread keeps for native code, which may not have any of
// its own while the collector could run.
#pragma once

#include "runtimes/hotspot/stack_maps/frame_roots.h"

// This visits a chain of blocks of JNI's local handles, and those that PushLocalFrame has set
// aside.
struct error *jni_handles_each(struct hotspot *jvm, uint64_t block, frame_slot_visitor *visit,
                               void *context) MUST_CHECK;

// This visits what the JVM's own code holds on a thread: its handles, a result and an exception.
struct error *vm_handles_each(struct hotspot *jvm, uint64_t thread, frame_slot_visitor *visit,
                              void *context) MUST_CHECK;

// This makes the error for any table of the JVM's handles whose counts are absurd.
struct error *handles_damaged(uint64_t address) MUST_CHECK;
