// A method map names the addresses of a recording's stacks, from its events about methods. An
// address may have had several methods in turn. A zeroed map is empty.
#pragma once

#include "runtimes/dotnet/eventpipe/nettrace.h"

struct mapped_method {
    uint64_t start;
    uint64_t end;
    uint64_t told_ns;     // This is the time of the event that told of it.
    uint64_t unloaded_ns; // This is near UINT64_MAX if it is not known to have been.
    uint64_t reach;       // No method up to this one in the map ends later.
    struct named_code *code;
};

struct method_map {
    VECTOR(struct mapped_method) methods;
    struct map names;
    struct map addresses; // This remembers the code of addresses that had one method, for good.
    struct arena arena;
    uint64_t bytes;
};

void method_map_deinit(struct method_map *map);

// A method that the rundown lists was never unloaded. Of one that was only seen to be loaded, that
// is less certain.
#define NEVER_UNLOADED (UINT64_MAX - 1)
#define PERHAPS_UNLOADED UINT64_MAX

// The owner is the method's type as the runtime spells it, or is empty. A method that lacks either
// name is left out.
struct error *method_map_add(struct method_map *map, struct mapped_method added, const char *owner,
                             const char *method) MUST_CHECK;

// This is called once, between the last addition and the first use.
void method_map_finish(struct method_map *map);

// A zeroed stack is empty. It may be used for one stack after another.
struct named_stack {
    struct event_stack stack;
    VECTOR(struct event_frame) frames;
    uint64_t unnamed; // This counts the frames without a name in all of those stacks.

    // These are what the library's frames say that a waiting thread waits for, or NULL.
    const char *lock;
    const char *wait;

    // So many of the innermost frames are that lock's, and so many are only the runtime's way of
    // throwing or of stopping for a sample.
    size_t lock_frames;
    size_t incidental_frames;
};

void named_stack_deinit(struct named_stack *named);

struct error *method_map_name(struct method_map *map, struct bytes addresses, uint64_t time_ns,
                              struct named_stack *named) MUST_CHECK;
