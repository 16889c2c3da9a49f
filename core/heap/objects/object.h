// The contents of one object, as typed values: fields, elements, text and entries.
#pragma once

#include "core/api/objects.h"
#include "core/heap/walk/walk.h"

// This does the same for a text in several pieces, which have one size of unit.
struct error *string_append_pieces(struct heap *heap, const struct string_contents *pieces,
                                   size_t count, uint64_t limit, char quote, struct text *text)
    MUST_CHECK;
