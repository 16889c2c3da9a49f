// This header reads ELF notes in raw bytes, which may be cut off or come from a process's memory.
#pragma once

#include "core/base/bytes.h"
#include "core/base/cleanup.h"

enum {
    ELF_NOTE_ALIGNMENT = 4
};

struct elf_note {
    uint32_t type;
    struct bytes contents;
};

// This steps to the next whole note that has this owner.
static inline bool elf_note_next(struct cursor *cursor, const char *owner, struct elf_note *note)
{
    while (cursor_has_more(cursor)) {
        size_t name_size = cursor_unsigned(cursor, sizeof(uint32_t));
        size_t size = cursor_unsigned(cursor, sizeof(uint32_t));
        note->type = (uint32_t)cursor_unsigned(cursor, sizeof(uint32_t));
        const uint8_t *name = cursor_take(cursor, align_up(name_size, ELF_NOTE_ALIGNMENT));
        note->contents = (struct bytes){cursor_take(cursor, size), size};
        if (!name || !note->contents.data)
            return false;
        cursor_take(cursor, align_up(size, ELF_NOTE_ALIGNMENT) - size);
        if (name_size == strlen(owner) + 1 && memcmp(name, owner, name_size) == 0)
            return true;
    }
    return false;
}
