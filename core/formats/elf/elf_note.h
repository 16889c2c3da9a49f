// This header reads ELF notes in raw bytes, which may be cut off or come from a process's memory.
#pragma once

#include "core/base/bytes.h"
#include "core/base/cleanup.h"

enum {
    ELF_NOTE_ALIGNMENT = 4
};

struct elf_note {
    struct bytes owner;
    uint32_t type;
    struct bytes contents;
};

static inline bool elf_note_is_of(const struct elf_note *note, const char *owner)
{
    return note->owner.size == strlen(owner) + 1 &&
           memcmp(note->owner.data, owner, note->owner.size) == 0;
}

// This steps to the next whole note that has this owner, or any if that is NULL.
static inline bool elf_note_next(struct cursor *cursor, const char *owner, struct elf_note *note)
{
    while (cursor_has_more(cursor)) {
        size_t name_size = cursor_unsigned(cursor, sizeof(uint32_t));
        size_t size = cursor_unsigned(cursor, sizeof(uint32_t));
        note->type = (uint32_t)cursor_unsigned(cursor, sizeof(uint32_t));
        note->owner =
            (struct bytes){cursor_take(cursor, align_up(name_size, ELF_NOTE_ALIGNMENT)), name_size};
        note->contents = (struct bytes){cursor_take(cursor, size), size};
        if (!note->owner.data || !note->contents.data)
            return false;
        cursor_take(cursor, align_up(size, ELF_NOTE_ALIGNMENT) - size);
        if (!owner || elf_note_is_of(note, owner))
            return true;
    }
    return false;
}
