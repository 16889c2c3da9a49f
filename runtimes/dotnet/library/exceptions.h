// This file reads what an exception object holds, in any .NET runtime.
#pragma once

#include "runtimes/dotnet/gc/gc.h"

enum {
    MOST_EXCEPTIONS = 256, // No more than these are read of one chain.
    MOST_RECORDED_FRAMES = 1 << 16,
};

typedef VECTOR(uint64_t) addresses;

struct dotnet_exception {
    struct heap_object object;
    const char *type;
    struct text message;
    addresses inner;
    addresses frames;      // These are return addresses, which each runtime stores in its own way.
    struct error *problem; // It says why the rest is missing.
};

// These are rows of the runtime's layout, since some dumps have no names of fields.
struct exception_fields {
    struct layout *layout;
    size_t message;
    size_t inner;
};

// This is the `is_exception` of struct code_facet.
struct error *dotnet_is_exception(void *instance, const struct heap_type *type, bool *is_exception)
    MUST_CHECK;

// This reads all but the frames. After a failure the exception has what could be read.
struct error *dotnet_exception_read(struct heap *heap, struct exception_fields fields,
                                    uint64_t address, struct dotnet_exception *exception)
    MUST_CHECK;
void dotnet_exception_deinit(struct dotnet_exception *exception);

// This carries an exception and its inner ones to a visitor.
struct exception_chain {
    struct dotnet_gc *gc;      // It is NULL unless they ended the process.
    struct fatal_error common; // It has the reason and the thread, which they all share.
    fatal_error_visitor *visit;
    void *context;
    size_t visited; // The caller stops at MOST_EXCEPTIONS.
};

// This visits one exception, without its inner ones. For a fatal OutOfMemoryException it adds what
// the collector refused.
struct error *exception_chain_visit(struct exception_chain *chain,
                                    const struct dotnet_exception *exception, uint64_t address,
                                    unsigned depth) MUST_CHECK;

// This appends the elements of an array of references or native integers, unless its address is 0.
struct error *dotnet_read_words(struct heap *heap, uint64_t array, uint64_t most, addresses *words)
    MUST_CHECK;

// This appends the text of a string object, unless its type is NULL.
struct error *dotnet_append_message(struct heap *heap, const struct heap_object *string,
                                    struct text *text) MUST_CHECK;
