#include "core/target/elf_core/link_map.h"

#include <elf.h>
#include <limits.h>

#include "core/base/map.h"

enum {
    MOST_SEGMENTS = 64,
    MOST_DYNAMIC_ENTRIES = 512,
    MOST_LINKS = 1 << 14,
};

// These two are the public parts of the loader's r_debug and link_map.
struct loader_state {
    int32_t version;
    uint64_t first;
};

struct link {
    uint64_t bias;
    uint64_t name;
    uint64_t dynamic;
    uint64_t next;
};

struct image {
    uint64_t bias;
    uint64_t dynamic; // It is 0 if the image is linked statically.
    Elf64_Phdr segments[MOST_SEGMENTS];
    size_t count;
};

static bool read_image(struct target *target, uint64_t start, struct image *image)
{
    Elf64_Ehdr header;
    if (target_read_some(target, start, sizeof(header), &header) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MOST_SEGMENTS)
        return false;
    *image = (struct image){.count = header.e_phnum};
    if (error_consume(target_read(target, start + header.e_phoff, image->count * sizeof(Elf64_Phdr),
                                  image->segments)))
        return false;
    for (size_t i = 0; i < image->count; i++) {
        if (image->segments[i].p_type == PT_LOAD && image->segments[i].p_offset == 0)
            image->bias = start - image->segments[i].p_vaddr;
    }
    for (size_t i = 0; i < image->count; i++) {
        if (image->segments[i].p_type == PT_DYNAMIC)
            image->dynamic = image->bias + image->segments[i].p_vaddr;
    }
    return true;
}

// Only the program points to the loader's state, so the result is 0 for a library.
static uint64_t find_loader_state(struct target *target, const struct image *image)
{
    Elf64_Dyn entry = {.d_tag = DT_NEEDED};
    for (uint64_t i = 0; image->dynamic && entry.d_tag != DT_NULL && i < MOST_DYNAMIC_ENTRIES;
         i++) {
        if (error_consume(
                target_read(target, image->dynamic + i * sizeof(entry), sizeof(entry), &entry)))
            break;
        if (entry.d_tag == DT_DEBUG)
            return entry.d_un.d_ptr;
    }
    return 0;
}

// Names that cannot be read are left out.
static struct error *keep_name(struct target *target, uint64_t address, uint64_t dynamic,
                               struct map *names)
{
    AUTO_TEXT struct text name = {0};
    TRY(error_keep_fatal(target_read_string(target, address, PATH_MAX, &name)));
    if (!strchr(text_string(&name), '/'))
        return NULL;
    return map_put(names, dynamic, ALLOCATED(text_keep(&name, &target->arena)));
}

static struct error *read_names(struct target *target, uint64_t address, struct map *names)
{
    struct loader_state state;
    struct link link;
    TRY(target_read(target, address, sizeof(state), &state));
    address = state.first;
    for (unsigned count = 0; address && count < MOST_LINKS; count++, address = link.next) {
        TRY(target_read(target, address, sizeof(link), &link));
        TRY(keep_name(target, link.name, link.dynamic, names));
    }
    return NULL;
}

typedef VECTOR(struct mapping) mapping_list;

static struct error *add_mappings(const struct image *image, const char *path, uint64_t page_size,
                                  mapping_list *mappings)
{
    for (size_t i = 0; i < image->count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        struct mapping mapping = {
            .start = align_down(image->bias + segment->p_vaddr, page_size),
            .end = align_up(image->bias + segment->p_vaddr + segment->p_filesz, page_size),
            .path = path,
            .file_offset = align_down(segment->p_offset, page_size),
        };
        if (segment->p_type == PT_LOAD && mapping.start < mapping.end)
            TRY(vector_push(mappings, mapping));
    }
    return NULL;
}

// The loader's list has no name for the program, which is known only as it was started.
static struct error *name_program(struct target *target, const struct image *image,
                                  struct map *names)
{
    TRY(keep_name(target, target_auxiliary_value(target, AT_EXECFN), image->dynamic, names));
    return map_get(names, image->dynamic)
               ? NULL
               : map_put(names, image->dynamic, ALLOCATED(arena_string(&target->arena, "program")));
}

struct error *link_map_find_files(struct target *target, const address_ranges *starts)
{
    AUTO_MAP struct map names = {0};
    struct image image;
    vector_each (start, starts) {
        if (names.count > 0 || !read_image(target, start->start, &image))
            continue;
        uint64_t state = find_loader_state(target, &image);
        if (state)
            TRY(error_keep_fatal(read_names(target, state, &names)));
        if (state || !image.dynamic)
            TRY(name_program(target, &image, &names));
    }
    // Reading needs the target's own list to stay in order.
    AUTO_VECTOR mapping_list found = {0};
    vector_each (start, starts) {
        const char *path =
            read_image(target, start->start, &image) ? map_get(&names, image.dynamic) : NULL;
        if (path)
            TRY(add_mappings(&image, path, target_page_size(target), &found));
    }
    vector_each (mapping, &found)
        TRY(vector_push(&target->mappings, *mapping));
    return NULL;
}
