// This header adds texts in several pieces to core/api/objects.h, which declares the functions that
// read one object's fields, elements, text and entries.
#pragma once

#include "core/api/objects.h"
#include "core/heap/walk/walk.h"

// This is string_append() for a text in several pieces, which must all have the same size of unit.
struct error *string_append_pieces(struct heap *heap, const struct string_contents *pieces,
                                   size_t count, uint64_t limit, char quote, struct text *text)
    MUST_CHECK;
