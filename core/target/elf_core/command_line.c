// From low addresses to high, a new process's stack has the count of arguments, their pointers, a
// null, the environment's pointers, a null, the auxiliary vector, the bytes of AT_RANDOM, the
// arguments' text, the environment's text, and the text of AT_EXECFN.

#include "core/target/elf_core/command_line.h"

#include <elf.h>

// The kernel allows this much for all the pointers and their text.
#define LARGEST_ARGUMENTS (6 * MIB)

enum {
    WORD = sizeof(uint64_t),
    LARGEST_VECTOR = 1024,
    COMPARED_ENTRIES = 4,
    LONGEST_NOTED = 79, // The last of these characters may be a space, which is dropped.
};

struct arguments {
    uint64_t count;
    uint64_t first; // This is the lowest address of any, since getopt may reorder the pointers.
    uint64_t last;
};

// The result is 0 if the stack has no copy of the vector just below the random bytes.
static uint64_t find_auxiliary_vector(struct target *target, uint64_t random)
{
    uint8_t copy[COMPARED_ENTRIES * sizeof(Elf64_auxv_t)];
    struct bytes start = bytes_slice(target->auxiliary_vector, 0, sizeof(copy));
    for (uint64_t below = sizeof(copy); below <= LARGEST_VECTOR; below += WORD) {
        uint64_t address = align_down(random, WORD) - below;
        if (!error_consume(target_read(target, address, sizeof(copy), copy)) &&
            bytes_equal(start, (struct bytes){copy, sizeof(copy)}))
            return address;
    }
    return 0;
}

// This goes down from the auxiliary vector to a word that counts the pointers between it and the
// next null.
static bool find_arguments(struct target *target, struct arguments *found)
{
    uint64_t random = target_auxiliary_value(target, AT_RANDOM);
    uint64_t end = target_auxiliary_value(target, AT_EXECFN);
    uint64_t vector = find_auxiliary_vector(target, random);
    *found = (struct arguments){.first = UINT64_MAX};
    for (uint64_t below = WORD; vector && below <= LARGEST_ARGUMENTS; below += WORD) {
        uint64_t word;
        if (error_consume(target_read_word(target, vector - below, &word)))
            return false;
        if (word && word == found->count)
            return found->first > random && found->last < end &&
                   end - found->first <= LARGEST_ARGUMENTS;
        *found = word ? (struct arguments){found->count + 1, min_u64(found->first, word),
                                           max_u64(found->last, word)}
                      : (struct arguments){.first = UINT64_MAX};
    }
    return false;
}

// This leaves the line empty unless the arguments still follow each other as the kernel laid them
// out.
static struct error *read_arguments(struct target *target, struct text *line)
{
    struct arguments arguments;
    if (!find_arguments(target, &arguments))
        return NULL;
    uint64_t last = 0;
    for (uint64_t i = 0; i < arguments.count && line->length < LARGEST_ARGUMENTS; i++) {
        if (i > 0)
            text_append_char(line, ' ');
        last = arguments.first + line->length;
        TRY(target_read_string(target, last, LARGEST_ARGUMENTS, line));
    }
    if (last != arguments.last)
        text_truncate(line, 0);
    return NULL;
}

// Newer versions of gdb quote the arguments in the note, so only the program's name is compared.
static bool agrees_with_note(const char *line, const char *noted)
{
    return !noted || strncmp(line, noted, strcspn(noted, " ")) == 0;
}

// A snapshot without a note for the whole line still has all of a short one.
static bool is_short_in_snapshot(const struct target *target, const struct core_extras *extras)
{
    return extras->resident.count > 0 && target->command_line &&
           strlen(target->command_line) < LONGEST_NOTED - 1;
}

struct error *command_line_complete(struct target *target, const struct core_extras *extras)
{
    if (extras->is_command_line_whole || is_short_in_snapshot(target, extras))
        return NULL;
    AUTO_TEXT struct text line = {0};
    struct error *error = read_arguments(target, &line);
    bool is_proven = !error && line.length > 0 && agrees_with_note(line.data, target->command_line);
    TRY(error_keep_fatal(error));
    if (is_proven) {
        target->command_line = ALLOCATED(text_keep(&line, &target->arena));
    } else if (target->command_line) {
        target->command_line = ALLOCATED(arena_format(&target->arena, "%s…", target->command_line));
    }
    return NULL;
}
