#include "core/target/core_file.h"

#include <elf.h>

#include "core/base/mapped_file.h"
#include "core/target/core_notes.h"

#define HOW_TO_DUMP "give an ELF core written by the kernel, gcore or createdump"

struct segment {
    uint64_t start;
    uint64_t end;
    uint64_t dumped;    // the bytes that the dumper meant to write
    struct bytes bytes; // those of them that the file has
    unsigned permissions;
};

struct core_file {
    struct target target;
    struct mapped_file file;
    VECTOR(struct segment) segments;
};

static struct error *missing(const struct segment *segment, const struct mapping *mapping,
                             uint64_t address)
{
    if (segment && address - segment->start < segment->dumped)
        return error_fault(address, "is in the part of the dump that was cut off; check `ulimit "
                                    "-c` and the free disk space, and take another dump");
    if (mapping)
        return error_fault(address, "was mapped, but the dump leaves it out");
    return error_fault(address, "is not in the dump");
}

static struct error *core_window(struct target *target, uint64_t address, uint64_t size,
                                 struct window *window)
{
    struct core_file *core = (struct core_file *)target;
    const struct segment *segment = vector_find_range(&core->segments, address);
    if (segment && address - segment->start < segment->bytes.size) {
        uint64_t offset = address - segment->start;
        window->bytes.data = segment->bytes.data + offset;
        window->bytes.size = min_u64(size, segment->bytes.size - offset);
        return NULL;
    }

    const struct mapping *mapping = target_find_mapping(target, address);
    if (!mapping || !mapping->path || !target->supply_pages || (mapping->permissions & MAY_WRITE))
        return missing(segment, mapping, address);
    struct bytes supplied = {0};
    TRY(target->supply_pages(target->supplier_context, mapping, address, &supplied));
    if (supplied.size == 0)
        return missing(segment, mapping, address);
    window->bytes.data = supplied.data;
    window->bytes.size = min_u64(min_u64(size, supplied.size), mapping->end - address);
    return NULL;
}

static void core_destroy(struct target *target)
{
    struct core_file *core = (struct core_file *)target;
    vector_deinit(&core->segments);
    mapped_file_deinit(&core->file);
    free(core);
}

static const struct target_source core_source = {
    .window = core_window,
    .destroy = core_destroy,
};

static bool read_elf_header(struct bytes file, Elf64_Ehdr *header)
{
    if (file.size < sizeof(*header) || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(header, file.data, sizeof(*header));
    return true;
}

static unsigned elf_type_of(const char *path)
{
    AUTO_MAPPED_FILE struct mapped_file file;
    Elf64_Ehdr header;
    bool is_elf = !failed(mapped_file_init(&file, path)) && read_elf_header(file.bytes, &header);
    return is_elf ? header.e_type : ET_NONE;
}

bool file_is_executable(const char *path)
{
    unsigned type = elf_type_of(path);
    return type == ET_EXEC || type == ET_DYN;
}

bool file_is_core(const char *path)
{
    return elf_type_of(path) == ET_CORE;
}

static struct error *check_header(struct core_file *core, Elf64_Ehdr *header)
{
    const char *path = core->target.path;
    if (core->file.bytes.size == 0)
        return error_create(ERROR_USAGE,
                            "%s is empty; check `ulimit -c` and the free disk space "
                            "where it was written",
                            path);
    if (!read_elf_header(core->file.bytes, header))
        return error_create(ERROR_USAGE, "%s is not a core dump; " HOW_TO_DUMP, path);
    if (header->e_type != ET_CORE)
        return error_create(ERROR_USAGE,
                            "%s is a program or library, not a core dump; give its "
                            "core dump as well",
                            path);
    bool wide = header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
    core->target.arch = wide ? arch_find(header->e_machine) : NULL;
    if (!core->target.arch)
        return error_create(ERROR_UNSUPPORTED,
                            "%s is a core of another processor (ELF machine %u); "
                            "coredig reads x86-64 cores, so open it with gdb",
                            path, header->e_machine);
    return NULL;
}

// With PN_XNUM, the true number of segments is in the first section header.
static uint64_t count_segments(const struct core_file *core, const Elf64_Ehdr *header)
{
    Elf64_Shdr first;
    struct bytes section = bytes_slice(core->file.bytes, header->e_shoff, sizeof(first));
    if (header->e_phnum != PN_XNUM || header->e_shoff == 0 || section.size < sizeof(first))
        return header->e_phnum;
    memcpy(&first, section.data, sizeof(first));
    return first.sh_info;
}

static struct error *add_segment(struct core_file *core, const Elf64_Phdr *header)
{
    struct bytes contents = bytes_slice(core->file.bytes, header->p_offset, header->p_filesz);
    core->target.bytes_cut_off += header->p_filesz - contents.size;
    if (header->p_type == PT_NOTE)
        return core_notes_read(&core->target, contents);

    struct segment segment = {
        .start = header->p_vaddr,
        .end = header->p_vaddr + header->p_memsz,
        .dumped = min_u64(header->p_filesz, header->p_memsz),
        .bytes = {contents.data, min_u64(contents.size, header->p_memsz)},
        .permissions = (header->p_flags & PF_R ? MAY_READ : 0U) |
                       (header->p_flags & PF_W ? MAY_WRITE : 0U) |
                       (header->p_flags & PF_X ? MAY_EXECUTE : 0U),
    };
    return segment.start < segment.end ? vector_push(&core->segments, segment) : NULL;
}

static struct error *read_segments(struct core_file *core, const Elf64_Ehdr *header)
{
    uint64_t size = count_segments(core, header) * sizeof(Elf64_Phdr);
    struct bytes table = bytes_slice(core->file.bytes, header->e_phoff, size);
    if (header->e_phentsize != sizeof(Elf64_Phdr) || table.size < size)
        return error_create(ERROR_CORRUPT,
                            "%s is cut off or damaged in its list of segments; check "
                            "`ulimit -c` and take another dump",
                            core->target.path);
    for (size_t offset = 0; offset < size; offset += sizeof(Elf64_Phdr)) {
        Elf64_Phdr segment;
        memcpy(&segment, table.data + offset, sizeof(segment));
        if (segment.p_type == PT_LOAD || segment.p_type == PT_NOTE)
            TRY(add_segment(core, &segment));
    }
    vector_sort_by_key(&core->segments);
    return NULL;
}

// Dumpers split and drop segments as they please, so a mapping is cut wherever a segment or a
// mapped file begins or ends.
static struct error *merge_mappings(struct core_file *core)
{
    struct target *target = &core->target;
    AUTO_VECTOR __auto_type files = target->mappings;
    memset(&target->mappings, 0, sizeof(target->mappings));
    vector_sort_by_key(&files);

    AUTO_VECTOR VECTOR(uint64_t) edges = {0};
    vector_each (file, &files) {
        TRY(vector_push(&edges, file->start));
        TRY(vector_push(&edges, file->end));
    }
    vector_each (segment, &core->segments) {
        TRY(vector_push(&edges, segment->start));
        TRY(vector_push(&edges, segment->end));
    }
    vector_sort_by_key(&edges);

    for (size_t i = 1; i < edges.count; i++) {
        struct mapping mapping = {.start = edges.items[i - 1], .end = edges.items[i]};
        const struct mapping *file = vector_find_range(&files, mapping.start);
        const struct segment *segment = vector_find_range(&core->segments, mapping.start);
        if (mapping.start == mapping.end || (!file && !segment))
            continue;
        if (file) {
            mapping.path = file->path;
            mapping.file_offset = file->file_offset + (mapping.start - file->start);
        }
        if (segment) {
            uint64_t held_end = min_u64(segment->start + segment->bytes.size, mapping.end);
            mapping.held = held_end > mapping.start ? held_end - mapping.start : 0;
            mapping.permissions = segment->permissions;
            mapping.permissions_known = true;
        }
        TRY(vector_push(&target->mappings, mapping));
    }
    return NULL;
}

static struct error *load(struct core_file *core, const char *path)
{
    core->target.path = ALLOCATED(arena_string(&core->target.arena, path));
    TRY(mapped_file_init(&core->file, path));
    core->target.dump = core->file.bytes;
    Elf64_Ehdr header = {0};
    TRY(check_header(core, &header));
    TRY(read_segments(core, &header));
    return merge_mappings(core);
}

struct error *core_file_open(const char *path, struct target **result)
{
    struct core_file *core = ALLOCATED(calloc(1, sizeof(*core)));
    core->target.source = &core_source;
    struct error *error = load(core, path);
    if (error) {
        target_destroy(&core->target);
        return error;
    }
    *result = &core->target;
    return NULL;
}
