// This file reads the encodings of the compiler's tables: variable-length integers and hash tables.
// Damage shows as a cursor's overrun, and nothing is read outside its bytes.
#pragma once

#include "core/plugin.h"

uint32_t native_unsigned(struct cursor *cursor);
int32_t native_signed(struct cursor *cursor);

typedef struct error *native_entry_visitor(void *context, struct cursor *entry);

struct error *native_hashtable_each(struct bytes table, native_entry_visitor *visit, void *context)
    MUST_CHECK;
