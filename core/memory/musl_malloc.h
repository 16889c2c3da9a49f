// This file finds, without symbols, what musl's malloc has of a process's memory. That is mallocng,
// which musl has had since 1.2.1.
#pragma once

#include "core/memory/ledger.h"
#include "core/program/program.h"

// Under another C library this claims nothing. Records that cannot be read make the result partial.
struct error *musl_malloc_claim(struct program *program, struct ledger *ledger,
                                struct partial *partial) MUST_CHECK;
