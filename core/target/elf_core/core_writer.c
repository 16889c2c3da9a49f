#include "core/target/elf_core/core_writer.h"

#include <elf.h>
#include <signal.h>
#include <stdio.h>

#include "core/formats/elf/elf_note.h"

static void pad_to(struct text *text, uint64_t alignment)
{
    text_repeat(text, '\0', align_up(text->length, alignment) - text->length);
}

static void append_word(struct text *text, uint64_t word)
{
    text_append_bytes(text, &word, sizeof(word));
}

// This empties the contents, for the next note.
static void append_note(struct text *notes, const char *owner, uint32_t type, struct text *contents)
{
    Elf64_Nhdr header = {(uint32_t)strlen(owner) + 1, (uint32_t)contents->length, type};
    text_append_bytes(notes, &header, sizeof(header));
    text_append_bytes(notes, owner, header.n_namesz);
    pad_to(notes, ELF_NOTE_ALIGNMENT);
    text_append_bytes(notes, contents->data, contents->length);
    pad_to(notes, ELF_NOTE_ALIGNMENT);
    notes->exhausted |= contents->exhausted;
    text_truncate(contents, 0);
}

static void describe_thread(const struct target *target, const struct thread *thread,
                            struct text *contents)
{
    struct status_note status;
    memset(&status, 0, sizeof(status));
    status.thread = (uint32_t)thread->own_id;
    status.held_signals = thread->blocked_signals;
    status.current_signal = (__typeof__(status.current_signal))thread->signal.number;
    uint64_t slots[MOST_KERNEL_SLOTS];
    registers_to_kernel(target->arch, &thread->registers, slots);
    text_append_bytes(contents, &status, sizeof(status));
    text_append_bytes(contents, slots, target->arch->kernel_slots * sizeof(*slots));
    append_word(contents, 0); // No floating-point registers follow.
}

static void describe_signal(const struct signal_record *signal, struct text *contents)
{
    struct signal_note note;
    memset(&note, 0, sizeof(note));
    note.number = signal->number;
    note.code = signal->code;
    note.fault_address = signal->fault_address;
    text_append_bytes(contents, &note, sizeof(note));
    pad_to(contents, sizeof(siginfo_t));
}

static void describe_process(const struct target *target, struct text *contents)
{
    const struct thread *leader = target_find_thread(target, target->pid);
    struct process_note process;
    memset(&process, 0, sizeof(process));
    process.pid = (uint32_t)(leader ? leader->own_id : target->pid);
    snprintf(process.name, sizeof(process.name), "%s", leader && leader->name ? leader->name : "");
    snprintf(process.arguments, sizeof(process.arguments), "%s", target->command_line);
    text_append_bytes(contents, &process, sizeof(process));
}

static void describe_files(const struct target *target, uint64_t page_size, struct text *contents)
{
    uint64_t count = 0;
    vector_each (mapping, &target->mappings)
        count += mapping->path != NULL;
    append_word(contents, count);
    append_word(contents, page_size);
    vector_each (mapping, &target->mappings) {
        uint64_t entry[] = {mapping->start, mapping->end, mapping->file_offset / page_size};
        if (mapping->path)
            text_append_bytes(contents, entry, sizeof(entry));
    }
    vector_each (mapping, &target->mappings) {
        if (mapping->path)
            text_append_bytes(contents, mapping->path, strlen(mapping->path) + 1);
    }
}

static void append_notes(const struct target *target, const struct core_plan *plan,
                         uint64_t page_size, uint64_t base, struct text *notes)
{
    AUTO_TEXT struct text contents = {0};
    describe_process(target, &contents);
    append_note(notes, "CORE", NT_PRPSINFO, &contents);
    vector_each (thread, &target->threads) {
        describe_thread(target, thread, &contents);
        append_note(notes, "CORE", NT_PRSTATUS, &contents);
        if (target->arch->kernel->thread_pointer_note) {
            append_word(&contents, thread->registers.values[target->arch->thread_pointer]);
            append_note(notes, "LINUX", target->arch->kernel->thread_pointer_note, &contents);
        }
        if (thread->signal.has_details) {
            describe_signal(&thread->signal, &contents);
            append_note(notes, "CORE", NT_SIGINFO, &contents);
        }
    }
    text_append_bytes(&contents, target->auxiliary_vector.data, target->auxiliary_vector.size);
    append_note(notes, "CORE", NT_AUXV, &contents);
    describe_files(target, page_size, &contents);
    append_note(notes, "CORE", NT_FILE, &contents);
    vector_each (thread, &target->threads) {
        text_append(&contents, thread->name ? thread->name : "");
        text_append_char(&contents, '\0');
    }
    append_note(notes, SNAPSHOT_NOTE_OWNER, NOTE_THREAD_NAMES, &contents);
    text_append_bytes(&contents, plan->resident.items,
                      plan->resident.count * sizeof(*plan->resident.items));
    append_note(notes, SNAPSHOT_NOTE_OWNER, NOTE_RESIDENT, &contents);
    text_append_bytes(&contents, target->command_line, strlen(target->command_line) + 1);
    append_note(notes, SNAPSHOT_NOTE_OWNER, NOTE_COMMAND_LINE, &contents);
    text_append_bytes(&contents, &plan->container, sizeof(plan->container));
    append_note(notes, SNAPSHOT_NOTE_OWNER, NOTE_CONTAINER, &contents);
    text_append_bytes(&contents, &target->clocks, sizeof(target->clocks));
    append_note(notes, SNAPSHOT_NOTE_OWNER, NOTE_CLOCKS, &contents);
    vector_each (file, &plan->files) {
        struct embedded_file_note note = {base + file->offset, file->size, file->is_debug_file};
        text_append_bytes(&contents, &note, sizeof(note));
        text_append_bytes(&contents, file->path, strlen(file->path) + 1);
        append_note(notes, SNAPSHOT_NOTE_OWNER, NOTE_EMBEDDED_FILE, &contents);
    }
}

// A count of segments that does not fit in the ELF header goes in a section header, which follows
// it.
static void append_elf_header(const struct target *target, uint64_t segments, struct text *headers)
{
    bool extended = segments >= PN_XNUM;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = target->arch->machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr) + sizeof(Elf64_Shdr),
        .e_shoff = extended ? sizeof(Elf64_Ehdr) : 0,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (uint16_t)min_u64(segments, PN_XNUM),
        .e_shentsize = extended ? sizeof(Elf64_Shdr) : 0,
        .e_shnum = extended,
    };
    Elf64_Shdr first = {.sh_size = 1, .sh_info = (uint32_t)segments};
    text_append_bytes(headers, &header, sizeof(header));
    text_append_bytes(headers, &first, sizeof(first));
}

struct error *core_write_headers(const struct target *target, const struct core_plan *plan,
                                 uint64_t page_size, struct text *headers)
{
    // The notes hold offsets that depend on their own size, so they are measured first.
    AUTO_TEXT struct text notes = {0};
    append_notes(target, plan, page_size, 0, &notes);
    append_elf_header(target, plan->segments.count + 1, headers);
    Elf64_Phdr note = {.p_type = PT_NOTE, .p_filesz = notes.length, .p_align = ELF_NOTE_ALIGNMENT};
    note.p_offset = headers->length + (plan->segments.count + 1) * sizeof(Elf64_Phdr);
    uint64_t base = align_up(note.p_offset + notes.length, page_size);

    text_append_bytes(headers, &note, sizeof(note));
    vector_each (planned, &plan->segments) {
        Elf64_Phdr segment = {
            .p_type = PT_LOAD,
            .p_flags = (planned->permissions & MAY_READ ? PF_R : 0U) |
                       (planned->permissions & MAY_WRITE ? PF_W : 0U) |
                       (planned->permissions & MAY_EXECUTE ? PF_X : 0U) |
                       (planned->is_zeros ? SEGMENT_IS_ZEROS : 0U),
            .p_offset = base + planned->offset,
            .p_vaddr = planned->start,
            .p_filesz = planned->stored,
            .p_memsz = planned->end - planned->start,
            .p_align = page_size,
        };
        text_append_bytes(headers, &segment, sizeof(segment));
    }
    append_notes(target, plan, page_size, base, headers);
    pad_to(headers, page_size);
    TRY(text_check(&notes));
    return text_check(headers);
}
