// This file declares what `path` needs to know of loaders.
#pragma once

#include "core/heap/objects/loader_list.h"
#include "repl/language/command.h"

// The runtime itself holds a context that is unloading, for as long as its keeper lives. This
// replaces such a context's address with its keeper's, and says so. It fills the list on first use.
struct error *call_follow_to_keeper(struct call *call, struct loader_list *list, uint64_t *address)
    MUST_CHECK;
