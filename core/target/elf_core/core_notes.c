#include "core/target/elf_core/core_notes.h"

#include <elf.h>

#include "core/base/limits.h"
#include "core/formats/elf/elf_note.h"

static struct error *read_thread(struct target *target, struct bytes note, size_t *latest)
{
    struct status_note status;
    if (note.size < sizeof(status) + target->arch->kernel_slots * sizeof(uint64_t))
        return NULL;
    memcpy(&status, note.data, sizeof(status));
    if (target->threads.count >= LIMIT_THREADS)
        return limit_passed("threads", LIMIT_THREADS);
    struct thread thread = {.id = status.thread, .own_id = status.thread};
    // The kernel repeats the fatal signal in every thread's record. createdump has it only in that
    // of the thread that took it, wherever that comes.
    if (target->threads.count == 0 || target->threads.items[0].signal.number == 0)
        thread.signal.number = status.current_signal;
    registers_from_kernel(target->arch, note.data + sizeof(status), &thread.registers);
    *latest = thread.signal.number ? 0 : target->threads.count;
    return target_add_thread(target, &thread);
}

static void read_signal(struct target *target, struct bytes note)
{
    struct signal_note details;
    if (note.size < sizeof(details) || target->threads.count == 0)
        return;
    memcpy(&details, note.data, sizeof(details));
    struct signal_record *signal = &target->threads.items[0].signal;
    // gcore also records the SIGSTOP with which it paused the process.
    if (signal->has_details || details.number != signal->number || details.number == 0)
        return;
    signal->has_details = true;
    signal->code = details.code;
    signal->fault_address = details.fault_address;
}

static struct error *read_process(struct target *target, struct core_extras *extras,
                                  struct bytes note)
{
    struct process_note process;
    if (note.size < sizeof(process))
        return NULL;
    memcpy(&process, note.data, sizeof(process));
    target->pid = process.pid;
    size_t length = strnlen(process.arguments, sizeof(process.arguments));
    // The kernel turns the last argument's NUL into a space. gcore may give the program alone.
    extras->is_command_line_whole = length > 0 && length < sizeof(process.arguments) - 1 &&
                                    process.arguments[length - 1] == ' ';
    while (length > 0 && process.arguments[length - 1] == ' ')
        length--;
    if (length > 0)
        target->command_line =
            ALLOCATED(arena_substring(&target->arena, process.arguments, length));
    return NULL;
}

static struct error *read_files(struct target *target, struct bytes note)
{
    enum {
        ENTRY_SIZE = 3 * sizeof(uint64_t)
    };
    struct cursor entries = cursor_at(note, 0);
    uint64_t count = cursor_unsigned(&entries, sizeof(uint64_t));
    uint64_t page_size = cursor_unsigned(&entries, sizeof(uint64_t));
    if (count > note.size / ENTRY_SIZE)
        return NULL;
    struct cursor paths = cursor_at(note, entries.offset + count * ENTRY_SIZE);
    for (uint64_t i = 0; i < count; i++) {
        struct mapping mapping = {0};
        mapping.start = cursor_unsigned(&entries, sizeof(uint64_t));
        mapping.end = cursor_unsigned(&entries, sizeof(uint64_t));
        mapping.file_offset = cursor_unsigned(&entries, sizeof(uint64_t)) * page_size;
        mapping.path = cursor_string(&paths);
        if (!mapping.path)
            break;
        if (mapping.start < mapping.end)
            TRY(vector_push(&target->mappings, mapping));
    }
    return NULL;
}

// `latest` is the index of the thread that a note is about.
static struct error *read_note(struct target *target, struct core_extras *extras, uint32_t type,
                               struct bytes note, size_t *latest)
{
    switch (type) {
    case NT_PRSTATUS:
        return read_thread(target, note, latest);
    case NT_FPREGSET:
        if (*latest < target->threads.count)
            registers_add_vectors(target->arch, note, &target->threads.items[*latest].registers);
        return NULL;
    case NT_PRPSINFO:
        return read_process(target, extras, note);
    case NT_FILE:
        return read_files(target, note);
    case NT_SIGINFO:
        read_signal(target, note);
        return NULL;
    case NT_AUXV:
        target->auxiliary_vector = note;
        return NULL;
    default:
        return NULL;
    }
}

static void read_thread_pointer(const struct arch *arch, const struct elf_note *note,
                                struct thread *thread)
{
    if (note->type && note->type == arch->kernel->thread_pointer_note &&
        note->contents.size >= sizeof(uint64_t))
        registers_set(&thread->registers, arch->thread_pointer, load_u64(note->contents.data));
}

static struct error *read_embedded_file(struct core_extras *extras, struct bytes note)
{
    struct embedded_file_note header;
    struct cursor cursor = cursor_at(note, sizeof(header));
    const char *path = cursor_string(&cursor);
    if (!path)
        return NULL;
    memcpy(&header, note.data, sizeof(header));
    return vector_push(&extras->files, (struct embedded_file){path, header.is_debug_file != 0,
                                                              header.offset, header.size});
}

static void read_thread_names(struct target *target, struct bytes note)
{
    struct cursor cursor = cursor_at(note, 0);
    vector_each (thread, &target->threads) {
        const char *name = cursor_string(&cursor);
        thread->name = name && *name ? name : NULL;
    }
}

static struct error *read_resident(struct core_extras *extras, struct bytes note)
{
    struct address_range range;
    for (size_t at = 0; at + sizeof(range) <= note.size; at += sizeof(range)) {
        memcpy(&range, note.data + at, sizeof(range));
        TRY(ranges_append(&extras->resident, range));
    }
    return NULL;
}

static void read_command_line(struct target *target, struct core_extras *extras, struct bytes note)
{
    struct cursor cursor = cursor_at(note, 0);
    const char *line = cursor_string(&cursor);
    if (line && *line) {
        target->command_line = line;
        extras->is_command_line_whole = true;
    }
}

struct error *core_notes_read(struct target *target, struct bytes notes, struct core_extras *extras)
{
    struct cursor cursor = cursor_at(notes, 0);
    struct elf_note note;
    size_t latest = 0;
    while (elf_note_next(&cursor, NULL, &note)) {
        if (elf_note_is_of(&note, "CORE"))
            TRY(read_note(target, extras, note.type, note.contents, &latest));
        else if (elf_note_is_of(&note, "LINUX") && latest < target->threads.count)
            read_thread_pointer(target->arch, &note, &target->threads.items[latest]);
    }
    cursor = cursor_at(notes, 0);
    while (elf_note_next(&cursor, SNAPSHOT_NOTE_OWNER, &note)) {
        if (note.type == NOTE_EMBEDDED_FILE)
            TRY(read_embedded_file(extras, note.contents));
        else if (note.type == NOTE_THREAD_NAMES)
            read_thread_names(target, note.contents);
        else if (note.type == NOTE_RESIDENT)
            TRY(read_resident(extras, note.contents));
        else if (note.type == NOTE_COMMAND_LINE)
            read_command_line(target, extras, note.contents);
        else if (note.type == NOTE_CONTAINER && note.contents.size == sizeof(target->container))
            memcpy(&target->container, note.contents.data, sizeof(target->container));
        else if (note.type == NOTE_CLOCKS && note.contents.size == sizeof(target->clocks))
            memcpy(&target->clocks, note.contents.data, sizeof(target->clocks));
    }
    return NULL;
}
