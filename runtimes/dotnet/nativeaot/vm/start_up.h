// This file reads what the runtime's start-up code tells of a program that has no symbols.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

// This sets the full version, such as 10.0.12, if it can be found.
struct error *start_up_find_version(struct nativeaot *aot) MUST_CHECK;

// This is the `derive` of the runtime's layout.
struct error *start_up_derive_row(void *context, size_t row) MUST_CHECK;

// This is the `next_start_up_stop` of struct live_facet.
uint64_t start_up_next_stop(void *instance);
