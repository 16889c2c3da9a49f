// The encodings of the compiler's tables: variable-length integers and hash tables.
#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"

uint32_t native_unsigned(struct cursor *cursor);
int32_t native_signed(struct cursor *cursor);

typedef struct error *native_entry_visitor(void *context, struct cursor *entry);

struct error *native_hashtable_each(struct bytes table, native_entry_visitor *visit, void *context)
    MUST_CHECK;
