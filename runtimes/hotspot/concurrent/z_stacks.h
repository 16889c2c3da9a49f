// Generational ZGC repairs a thread's frames only as the thread returns to them, or when it next
// marks. Until then they have addresses that newer objects may have taken. The thread's watermark
// says how old the addresses in each part of its stack are.
#pragma once

#include "runtimes/hotspot/concurrent/zgc.h"

// This is the `resolve_local` of struct reference_resolver.
uint64_t z_resolve_local(const struct reference_resolver *resolver, uint64_t word, uint64_t callee);

// This resolves a word that a JavaThread holds outside its frames, under any collector.
uint64_t thread_resolve(struct hotspot *jvm, uint64_t thread, uint64_t word);

// This reads all watermarks, if that has yet to be done.
struct error *z_stacks_load(struct zgc *z) MUST_CHECK;
void z_stacks_forget(struct zgc *z);
