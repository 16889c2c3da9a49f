#include "core/symbols/file_search.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct candidates {
    VECTOR(const char *) paths;
    struct arena arena;
};

static void candidates_deinit(struct candidates *candidates)
{
    vector_deinit(&candidates->paths);
    arena_deinit(&candidates->arena);
}

#define add_candidate(candidates, ...)                                                             \
    vector_push(&(candidates)->paths, ALLOCATED(arena_format(&(candidates)->arena, __VA_ARGS__)))

static const char *sysroot_of(const struct search_paths *paths)
{
    return paths->sysroot ? paths->sysroot : "";
}

static struct error *add_beside(struct candidates *candidates, const char *neighbour,
                                const char *prefix, const char *name)
{
    if (!neighbour)
        return NULL;
    int folder_length = (int)(path_basename(neighbour) - neighbour);
    return add_candidate(candidates, "%.*s%s%s", folder_length, neighbour, prefix, name);
}

// Where a file ends up when someone copies it along with a dump.
static struct error *add_moved(struct candidates *candidates, const struct modules *modules,
                               const char *name)
{
    for (size_t i = 0; i < modules->paths.debug_dir_count; i++)
        TRY(add_candidate(candidates, "%s/%s", modules->paths.debug_dirs[i], name));
    TRY(add_beside(candidates, modules->paths.executable, "", name));
    return add_beside(candidates, modules->target->path, "", name);
}

static struct error *add_by_build_id(struct candidates *candidates, const struct module *module,
                                     const char *suffix)
{
    if (module->build_id.size < 2)
        return NULL;
    AUTO_TEXT struct text id = {0};
    text_append_build_id(&id, module->build_id);
    TRY(text_check(&id));
    const char *tail = ALLOCATED(
        arena_format(&candidates->arena, ".build-id/%.2s/%s%s", id.data, id.data + 2, suffix));
    const struct search_paths *paths = &module->owner->paths;
    for (size_t i = 0; i < paths->debug_dir_count; i++)
        TRY(add_candidate(candidates, "%s/%s", paths->debug_dirs[i], tail));
    if (paths->sysroot)
        TRY(add_candidate(candidates, "%s" SYSTEM_DEBUG_DIR "/%s", paths->sysroot, tail));
    return add_candidate(candidates, SYSTEM_DEBUG_DIR "/%s", tail);
}

static bool same_build(const struct module *module, const struct elf_file *file)
{
    return module->build_id.size == 0 || bytes_equal(module->build_id, file->build_id);
}

// Without a build ID in the target, a debug file is tied to the binary by its ID or its checksum.
static bool belongs_to_binary(const struct module *module, const struct elf_file *file)
{
    const struct elf_file *binary = module->binary.file;
    if (module->build_id.size > 0)
        return same_build(module, file);
    if (!binary)
        return false;
    if (binary->build_id.size > 0)
        return bytes_equal(binary->build_id, file->build_id);
    GElf_Word checksum;
    return dwelf_elf_gnu_debuglink(binary->elf, &checksum) &&
           checksum == crc32_z(0, file->bytes.data, file->bytes.size);
}

static struct error *try_candidates(struct module *module, const struct candidates *candidates,
                                    struct file_search *search)
{
    bool for_debug = search == &module->debug;
    vector_each (path, &candidates->paths) {
        AUTO_ELF_FILE struct elf_file *file = NULL;
        TRY(error_keep_fatal(elf_file_open(*path, &file)));
        if (!file || (!for_debug && !file->has_code))
            continue;
        GElf_Shdr header;
        if (for_debug && !file->has_dwarf && !elf_file_section(file, ".symtab", &header))
            continue;
        if (for_debug ? belongs_to_binary(module, file) : same_build(module, file)) {
            search->file = TAKE(file);
            break;
        }
        if (!search->mismatch)
            search->mismatch = ALLOCATED(arena_string(&module->owner->arena, *path));
    }
    return NULL;
}

// What a snapshot carries is what the process had, so it comes before any file on this machine.
static struct error *use_embedded(struct module *module, struct file_search *search)
{
    const struct target *target = module->owner->target;
    vector_each (file, &target->embedded_files) {
        struct bytes bytes = bytes_slice(target->dump, file->offset, file->size);
        if (search->file || file->is_debug_file != (search == &module->debug) ||
            !equal(file->path, module->path) || bytes.size != file->size)
            continue;
        void *image = ALLOCATED(malloc(bytes.size + 1));
        memcpy(image, bytes.data, bytes.size);
        TRY(error_keep_fatal(elf_file_adopt(target->path, image, bytes.size, &search->file)));
    }
    return NULL;
}

static struct error *copy_vdso(struct module *module)
{
    size_t size = min_u64(module->end - module->start + 4 * KIB, MIB);
    void *image = ALLOCATED(malloc(size));
    size = target_read_some(module->owner->target, module->start, size, image);
    return error_keep_fatal(elf_file_adopt(module->name, image, size, &module->binary.file));
}

struct error *search_for_binary(struct module *module)
{
    if (!module->path)
        return copy_vdso(module);
    TRY(use_embedded(module, &module->binary));
    if (module->binary.file)
        return NULL;
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    const struct search_paths *paths = &module->owner->paths;
    TRY(add_candidate(&candidates, "%s%s", sysroot_of(paths), module->path));
    TRY(add_moved(&candidates, module->owner, module->name));
    TRY(add_by_build_id(&candidates, module, ""));
    if (paths->sysroot && module->build_id.size > 0)
        TRY(add_candidate(&candidates, "%s", module->path));
    const char *link = module->owner->target->executable_link;
    if (link && module == module->owner->executable)
        TRY(add_candidate(&candidates, "%s", link));
    return try_candidates(module, &candidates, &module->binary);
}

static struct error *add_debug_name(struct candidates *candidates, const struct module *module,
                                    const char *name)
{
    const char *root = sysroot_of(&module->owner->paths);
    const char *original = ALLOCATED(arena_format(&candidates->arena, "%s%s", root, module->path));
    const char *binary = module->binary.file ? module->binary.file->path : original;
    const char *installed =
        ALLOCATED(arena_format(&candidates->arena, "%s" SYSTEM_DEBUG_DIR "%s", root, module->path));
    TRY(add_beside(candidates, binary, "", name));
    TRY(add_beside(candidates, original, "", name));
    TRY(add_beside(candidates, binary, ".debug/", name));
    TRY(add_moved(candidates, module->owner, name));
    return add_beside(candidates, installed, "", name);
}

struct error *search_for_debug_file(struct module *module)
{
    if (!module->path)
        return NULL;
    TRY(use_embedded(module, &module->debug));
    if (module->debug.file)
        return NULL;
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    TRY(add_by_build_id(&candidates, module, ".debug"));

    GElf_Word checksum;
    const struct elf_file *binary = module->binary.file;
    const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    if (link)
        TRY(add_debug_name(&candidates, module, path_basename(link)));
    static const char *const suffixes[] = {".dbg", ".debug"};
    array_each (suffix, suffixes) {
        const char *name =
            ALLOCATED(arena_format(&candidates.arena, "%s%s", module->name, *suffix));
        TRY(add_debug_name(&candidates, module, name));
    }
    return try_candidates(module, &candidates, &module->debug);
}

struct error *accept_given_executable(struct module *module, const char *path)
{
    AUTO_ELF_FILE struct elf_file *file = NULL;
    TRY(elf_file_open(path, &file));
    if (!same_build(module, file)) {
        AUTO_TEXT struct text wanted = {0};
        text_append_build_id(&wanted, module->build_id);
        return error_create(ERROR_REFUSED,
                            "%s is not the build that was dumped; give the %s whose "
                            "build ID is %s",
                            path, module->name, text_string(&wanted));
    }
    struct file_search *search = file->has_code ? &module->binary : &module->debug;
    *search = (struct file_search){.done = true, .file = TAKE(file)};
    return NULL;
}

struct error *open_data_file(const struct search_paths *paths, const char *path,
                             struct mapped_file *file)
{
    AUTO_TEXT struct text rooted = {0};
    text_format(&rooted, "%s%s", sysroot_of(paths), path);
    TRY(text_check(&rooted));
    return mapped_file_init(file, text_string(&rooted));
}
