// These functions read the text of a file as editors, shells and other systems save it.
#pragma once

#include "core/base/bytes.h"
#include "core/base/text.h"

// UTF-16 is told by its byte-order mark, or else by the zero in its first character.
bool text_file_is_utf16(struct bytes start);

// This appends UTF-8 or UTF-16 as UTF-8, without a byte-order mark, and with LF for CR LF and for
// CR.
struct error *text_file_decode(struct bytes contents, struct text *text) MUST_CHECK;

// This does the same for a whole file, which may be a pipe. It refuses one that is no text, or is
// larger than the limit.
struct error *text_file_read(const char *path, uint64_t limit, struct text *text) MUST_CHECK;
