// A value that the target has in registers, or in pieces, is given an address at which no process
// can have memory. It can then be read like any other.
#pragma once

#include "core/target/target.h"

// This copies the bytes. No other thread may read the target meanwhile.
struct error *assembled_add(struct target *target, struct bytes bytes, const bool *is_known,
                            uint64_t *address) MUST_CHECK;

// This counts the bytes of the range that belong to an assembled value which lacks them.
uint64_t assembled_count_missing(const struct target *target, uint64_t address, uint64_t size);
