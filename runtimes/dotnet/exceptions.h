// What an exception object holds, for any runtime that can name its fields.
#pragma once

#include "core/heap/object.h"
#include "runtimes/dotnet/gc/gc.h"

enum {
    MOST_EXCEPTIONS = 256, // in one chain
    MOST_RECORDED_FRAMES = 1 << 16,
};

typedef VECTOR(uint64_t) addresses;

struct dotnet_exception {
    struct heap_object object;
    const char *type;
    struct text message;
    addresses inner;
    addresses frames; // return addresses, which each runtime stores in its own way
};

// After a failure it has what was read until then.
struct error *dotnet_exception_read(struct heap *heap, uint64_t address,
                                    struct dotnet_exception *exception) MUST_CHECK;
void dotnet_exception_deinit(struct dotnet_exception *exception);

// The exceptions that ended a process, on their way to a visitor.
struct exception_chain {
    struct dotnet_gc *gc;
    struct fatal_error common; // the reason and the thread
    fatal_error_visitor *visit;
    void *context;
    size_t visited; // the caller stops at MOST_EXCEPTIONS
};

// Visits this one alone. For an OutOfMemoryException it adds what the collector refused.
struct error *exception_chain_visit(struct exception_chain *chain,
                                    const struct dotnet_exception *exception, uint64_t address,
                                    unsigned depth) MUST_CHECK;

// Appends the elements of the array that a field refers to.
struct error *dotnet_read_words(struct heap *heap, const struct heap_object *owner,
                                const char *field, uint64_t most, addresses *words) MUST_CHECK;

// Appends the text of a string object, unless its type is NULL.
struct error *dotnet_append_message(struct heap *heap, const struct heap_object *string,
                                    struct text *text) MUST_CHECK;
