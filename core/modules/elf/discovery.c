#include "core/modules/elf/discovery.h"

#include <elf.h>

#include "core/files/mapped_file.h"
#include "core/formats/elf/elf_note.h"
#include "core/modules/data_files.h"

#define DELETED_SUFFIX " (deleted)"

enum {
    MOST_GAPS = 8
};

struct image {
    uint64_t lowest;
    uint64_t highest;
    struct address_range gaps[MOST_GAPS]; // These are the whole pages between its segments.
    size_t gap_count;
    Elf64_Phdr last_with_bytes;
    struct bytes build_id;
    bool has_interpreter;
};

static void find_build_id(struct bytes notes, struct bytes *build_id)
{
    struct cursor cursor = cursor_at(notes, 0);
    struct elf_note note;
    while (elf_note_next(&cursor, "GNU", &note)) {
        if (note.type == NT_GNU_BUILD_ID)
            *build_id = note.contents;
    }
}

// Linkers put the program headers and the build ID in the first page, the one that dumpers keep.
static bool parse_image(struct bytes page, uint64_t page_size, struct image *image)
{
    Elf64_Ehdr header;
    if (page.size < sizeof(header) || memcmp(page.data, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, page.data, sizeof(header));
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;

    *image = (struct image){.lowest = UINT64_MAX};
    struct cursor cursor = cursor_at(page, header.e_phoff);
    for (unsigned i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        const uint8_t *raw = cursor_take(&cursor, sizeof(segment));
        if (!raw)
            return false;
        memcpy(&segment, raw, sizeof(segment));
        if (segment.p_type == PT_NOTE)
            find_build_id(bytes_slice(page, segment.p_offset, segment.p_filesz), &image->build_id);
        image->has_interpreter |= segment.p_type == PT_INTERP;
        if (segment.p_type != PT_LOAD)
            continue;
        struct address_range gap = {align_up(image->highest, page_size),
                                    align_down(segment.p_vaddr, page_size)};
        if (image->highest && gap.start < gap.end && image->gap_count < MOST_GAPS)
            image->gaps[image->gap_count++] = gap;
        image->lowest = min_u64(image->lowest, gap.end);
        image->highest = max_u64(image->highest, segment.p_vaddr + segment.p_memsz);
        if (segment.p_filesz)
            image->last_with_bytes = segment;
    }
    return image->lowest < image->highest;
}

// An ELF file that a program mapped to read it is not laid out as the loader would have.
static bool is_loaded(const struct target *target, const struct image *image, uint64_t start,
                      const char *path)
{
    uint64_t address = start - image->lowest + image->last_with_bytes.p_vaddr;
    const struct mapping *mapping = target_find_mapping(target, address);
    if (!mapping || !mapping->path || !string_equal(mapping->path, path))
        return false;
    return mapping->file_offset + (address - mapping->start) == image->last_with_bytes.p_offset;
}

// The loader keeps a library's gaps for it, but the kernel leaves those of a program and of the
// loader open. With segments that are aligned to 64 KiB, as on arm64, much fits in there.
static struct error *keep_used_gaps(const struct image *image, const char *path,
                                    struct module *module)
{
    const mapping_vector *mappings = &module->owner->target->mappings;
    struct address_range used[MOST_GAPS];
    for (size_t i = 0; path && i < image->gap_count; i++) {
        struct address_range gap = {module->bias + image->gaps[i].start,
                                    module->bias + image->gaps[i].end};
        const struct mapping *last = vector_floor(mappings, gap.end - 1);
        if (last && last->start >= gap.start && !(last->path && string_equal(last->path, path)))
            used[module->gap_count++] = gap;
    }
    if (module->gap_count > 0)
        module->gaps =
            ALLOCATED(arena_copy(&module->owner->arena, used, module->gap_count, sizeof(*used)));
    return NULL;
}

static struct error *add_module(struct modules *modules, const struct image *image, uint64_t start,
                                const char *path)
{
    struct arena *arena = &modules->arena;
    const char *mapped_path = path;
    bool was_deleted = path && string_ends_with(path, DELETED_SUFFIX);
    if (was_deleted)
        path = ALLOCATED(arena_substring(arena, path, strlen(path) - strlen(DELETED_SUFFIX)));
    struct bytes id = image->build_id;
    struct module module = {
        .start = start,
        .end =
            align_up(start + (image->highest - image->lowest), target_page_size(modules->target)),
        .bias = start - image->lowest,
        .name = path ? path_basename(path) : "[vdso]",
        .path = path,
        .build_id = {ALLOCATED(arena_copy(arena, id.data, id.size, 1)), id.size},
        .owner = modules,
        .was_deleted = was_deleted,
        .is_program = image->has_interpreter && path && !strstr(path_basename(path), ".so"),
    };
    TRY(keep_used_gaps(image, mapped_path, &module));
    return vector_push(&modules->all, module);
}

static size_t read_first_page_from_file(struct modules *modules, const char *path, uint8_t *page)
{
    AUTO_MAPPED_FILE struct mapped_file file = {0};
    if (error_consume(data_file_open(&modules->paths, path, &file)) || file.bytes.size == 0)
        return 0;
    size_t size = min_u64(file.bytes.size, SMALLEST_PAGE);
    memcpy(page, file.bytes.data, size);
    return size;
}

static struct error *consider(struct modules *modules, uint64_t start, const char *path)
{
    uint8_t page[SMALLEST_PAGE];
    size_t size = target_read_some(modules->target, start, sizeof(page), page);
    bool from_file = size == 0 && path;
    if (from_file)
        size = read_first_page_from_file(modules, path, page);

    struct image image;
    if (!parse_image((struct bytes){page, size}, target_page_size(modules->target), &image))
        return NULL;
    if (path && !is_loaded(modules->target, &image, start, path))
        return NULL;
    // The file's own build ID would vouch for nothing.
    if (from_file)
        image.build_id = (struct bytes){0};
    return add_module(modules, &image, start, path);
}

struct error *elf_modules_discover(struct modules *modules)
{
    struct target *target = modules->target;
    uint64_t vdso = target_auxiliary_value(target, AT_SYSINFO_EHDR);
    vector_each (mapping, &target->mappings) {
        if (modules_at(modules, mapping->start))
            continue;
        if (vdso >= mapping->start && vdso < mapping->end)
            TRY(consider(modules, vdso, NULL));
        else if (mapping->path && mapping->file_offset == 0)
            TRY(consider(modules, mapping->start, mapping->path));
    }
    modules->executable = modules_at(modules, target_auxiliary_value(target, AT_ENTRY));
    if (modules->executable && !(string_starts_with(modules->executable->name, "ld-") &&
                                 strstr(modules->executable->name, ".so")))
        return NULL;
    // The kernel started the loader, which was given the program, or the dump does not say.
    vector_each (module, &modules->all) {
        if (module->is_program) {
            modules->executable = module;
            break;
        }
    }
    return NULL;
}
