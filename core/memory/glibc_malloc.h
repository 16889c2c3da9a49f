// This file finds, without symbols, what glibc's malloc has of a process's memory. As for
// mallinfo2, chunks in a thread's cache are in use. Under another C library both functions claim
// nothing.
#pragma once

#include "core/memory/ledger.h"
#include "core/program/program.h"

// A list of free chunks that cannot be followed makes the result partial.
struct error *malloc_claim_arenas(struct program *program, struct ledger *ledger,
                                  struct partial *partial) MUST_CHECK;

// Large blocks have a mapping each, and are on no list: they are told by their headers, among what
// is still unclaimed.
struct error *malloc_claim_large_blocks(struct program *program, struct ledger *ledger) MUST_CHECK;
