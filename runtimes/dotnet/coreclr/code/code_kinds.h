// These functions read the two kinds of range that hold methods. They are for code.c, and the files
// of each kind.
#pragma once

#include "runtimes/dotnet/coreclr/code/code.h"

// The code's base must be set.
struct error *compiled_code_at(struct coreclr *clr, uint64_t heap, uint64_t address,
                               struct managed_code *code) MUST_CHECK;
struct error *precompiled_code_at(struct coreclr *clr, uint64_t module, uint64_t address,
                                  struct managed_code *code) MUST_CHECK;

struct error *compiled_code_each(struct coreclr *clr, uint64_t heap, body_visitor *visit,
                                 void *context) MUST_CHECK;
struct error *precompiled_code_each(struct coreclr *clr, uint64_t module, body_visitor *visit,
                                    void *context) MUST_CHECK;

// This reads an entry of the table of runtime functions at `functions`.
struct error *code_read_function(struct coreclr *clr, uint64_t base, uint64_t functions,
                                 uint64_t index, struct runtime_function *function,
                                 bool *is_fragment) MUST_CHECK;

enum {
    MOST_CLAUSES = 1 << 16
};

// A clause is a try block and its handler. The offsets count from the method's start.
struct clause {
    uint32_t flags;
    uint32_t try_start;
    uint32_t try_end;
    uint32_t handler_start;
    uint32_t handler_end;
    uint32_t filter_or_type;
};

struct clause_list {
    uint64_t first;
    uint64_t count;
    uint64_t stride;
};

// This fails with ERROR_NOT_FOUND if the ReadyToRun method has no handlers.
struct error *precompiled_find_clauses(struct coreclr *clr, const struct managed_code *code,
                                       struct clause_list *list) MUST_CHECK;
