// These hooks find the waits and the locks that an HPROF file shows. java.util.concurrent keeps all
// of its own in the heap. Of a monitor the file has only that a thread is blocked at one.
#pragma once

#include "runtimes/hotspot/hprof/instance.h"

struct error *dump_waits(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
struct error *dump_locks(void *instance, struct heap *heap, const virtual_threads *parked,
                         lock_visitor *visit, void *context, struct partial *partial) MUST_CHECK;
