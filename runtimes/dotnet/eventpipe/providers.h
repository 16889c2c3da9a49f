// A provider is a source of events. A session asks it for those that have one of some keywords, and
// are no more detailed than some level.
#pragma once

#include <stdint.h>

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER RUNTIME_PROVIDER "Rundown"
#define SAMPLER_PROVIDER "Microsoft-DotNETCore-SampleProfiler"
#define SESSION_PROVIDER "Microsoft-DotNETCore-EventPipe"

// These are the runtime's keywords.
#define KEYWORD_GC UINT64_C(0x1)
#define KEYWORD_ASSEMBLY_LOADS UINT64_C(0x4)
#define KEYWORD_MODULES UINT64_C(0x8)
#define KEYWORD_JIT UINT64_C(0x10)
#define KEYWORD_CONTENTION UINT64_C(0x4000)
#define KEYWORD_EXCEPTIONS UINT64_C(0x8000)
#define KEYWORD_SURVIVAL UINT64_C(0x400000)
#define KEYWORD_TYPE_LOADS UINT64_C(0x8000000000)
#define KEYWORD_WAITS UINT64_C(0x40000000000)
#define KEYWORD_ALLOCATION_SAMPLING UINT64_C(0x80000000000)

#define EVENT_LEVEL_INFORMATIONAL 4
#define EVENT_LEVEL_VERBOSE 5

// `record` adds events of its own, for what EventPipe does not tell.
#define OWN_PROVIDER "Coredig"

enum own_event {
    OWN_EVENT_PROVIDER = 1, // The session asked for a provider, with some keywords and a level.
    OWN_EVENT_THREAD,       // A thread had a name.
    OWN_EVENT_USAGE,        // The process used so much of the machine.
    OWN_EVENT_CODE,         // An address was in a function, which Native AOT does not say itself.
};
