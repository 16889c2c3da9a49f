#include "core/modules/elf/file_search.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <zlib.h>

#include "core/modules/candidates.h"
#include "core/modules/elf/debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

static const char *sysroot_of(const struct search_paths *paths)
{
    return paths->sysroot ? paths->sysroot : "";
}

// What lies under the sysroot is opened as the process would have opened it.
static struct error *open_candidate(const struct search_paths *paths, const char *path,
                                    struct elf_file **file)
{
    size_t length = strlen(sysroot_of(paths));
    bool is_rooted = length > 0 && string_starts_with(path, paths->sysroot) &&
                     (path[length] == '/' || path[length - 1] == '/');
    return is_rooted ? elf_file_open(paths->sysroot, path + length, file)
                     : elf_file_open(NULL, path, file);
}

static struct error *add_by_build_id(struct candidates *candidates, const struct module *module,
                                     struct bytes build_id, const char *suffix)
{
    if (build_id.size < 2)
        return NULL;
    AUTO_TEXT struct text id = {0};
    text_append_build_id(&id, build_id);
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
    const struct elf_file *binary = elf_file_of(module->binary.file);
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

enum file_role {
    ROLE_BINARY,
    ROLE_DEBUG_FILE,
    ROLE_SUPPLEMENT,
};

// This says what makes a file the right one.
struct wanted_file {
    enum file_role role;
    struct bytes build_id;
};

static bool can_serve_as(const struct elf_file *file, enum file_role role)
{
    GElf_Shdr header;
    if (role == ROLE_BINARY)
        return file->has_code;
    return role == ROLE_SUPPLEMENT || file->has_dwarf || elf_file_section(file, ".symtab", &header);
}

static bool is_wanted_build(const struct module *module, const struct wanted_file *wanted,
                            const struct elf_file *file)
{
    if (wanted->role == ROLE_SUPPLEMENT)
        return bytes_equal(wanted->build_id, file->build_id);
    return wanted->role == ROLE_BINARY ? same_build(module, file) : belongs_to_binary(module, file);
}

// This takes the file over if it succeeds.
static struct error *keep_file(struct module *module, struct elf_file **file,
                               struct file_search *search)
{
    struct module_file kept = {(*file)->path, (*file)->bytes, (*file)->has_dwarf ? "dwarf" : NULL,
                               *file};
    search->file = ALLOCATED(arena_copy(&module->owner->arena, &kept, 1, sizeof(kept)));
    *file = NULL;
    return NULL;
}

static struct error *adopt(struct module *module, const char *name, void *image, size_t size,
                           struct file_search *search)
{
    AUTO_ELF_FILE struct elf_file *file = NULL;
    TRY(error_keep_fatal(elf_file_adopt(name, image, size, &file)));
    return file ? keep_file(module, &file, search) : NULL;
}

static struct error *try_file(struct module *module, const struct wanted_file *wanted,
                              const char *path, struct file_search *search)
{
    AUTO_ELF_FILE struct elf_file *file = NULL;
    TRY(error_keep_fatal(open_candidate(&module->owner->paths, path, &file)));
    if (!file || !can_serve_as(file, wanted->role))
        return NULL;
    if (is_wanted_build(module, wanted, file))
        return keep_file(module, &file, search);
    if (!search->mismatch)
        search->mismatch = ALLOCATED(arena_string(&module->owner->arena, path));
    return NULL;
}

static struct error *try_candidates(struct module *module, struct wanted_file wanted,
                                    const struct candidates *candidates, struct file_search *search)
{
    AUTO_TEXT struct text tried = {0};
    AUTO_TEXT struct text fetched = {0};
    for (size_t i = 0; i < candidates->paths.count && !search->file; i++) {
        if (candidate_is_repeated(candidates, i))
            continue;
        text_format(&tried, "%s\n", candidates->paths.items[i]);
        TRY(try_file(module, &wanted, candidates->paths.items[i], search));
    }
    if (!search->file && wanted.build_id.size > 0 && debuginfod_is_wanted()) {
        text_append(&tried, "the servers of DEBUGINFOD_URLS\n");
        TRY(debuginfod_fetch(wanted.build_id, wanted.role != ROLE_BINARY, module->owner->progress,
                             &fetched));
    }
    if (fetched.length > 0)
        TRY(try_file(module, &wanted, fetched.data, search));
    search->tried = ALLOCATED(text_keep(&tried, &module->owner->arena));
    return NULL;
}

// What a snapshot carries is what the process had, so it comes before any file on this machine.
static struct error *use_embedded(struct module *module, struct file_search *search)
{
    struct target *target = module->owner->target;
    struct bytes bytes = {0};
    if (target->source->find_file && !search->file)
        bytes = target->source->find_file(target, module->path, search == &module->debug);
    if (bytes.size == 0)
        return NULL;
    void *image = ALLOCATED(malloc(bytes.size));
    memcpy(image, bytes.data, bytes.size);
    return adopt(module, target->path, image, bytes.size, search);
}

static struct error *copy_vdso(struct module *module)
{
    size_t size = min_u64(module->end - module->start + 4 * KIB, MIB);
    void *image = ALLOCATED(malloc(size));
    size = target_read_some(module->owner->target, module->start, size, image);
    return adopt(module, module->name, image, size, &module->binary);
}

struct error *elf_module_search_binary(struct module *module)
{
    if (!module->path)
        return copy_vdso(module);
    TRY(use_embedded(module, &module->binary));
    if (module->binary.file)
        return NULL;
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    const struct search_paths *paths = &module->owner->paths;
    const struct target *target = module->owner->target;
    // Without a build ID, nothing would tell a deleted file from the one that replaced it.
    if (!module->was_deleted || module->build_id.size > 0)
        TRY(add_candidate(&candidates, "%s%s", sysroot_of(paths), module->path));
    TRY(add_moved(&candidates, module->owner, module->name));
    TRY(add_by_build_id(&candidates, module, module->build_id, ""));
    if (paths->sysroot && module->build_id.size > 0)
        TRY(add_candidate(&candidates, "%s", module->path));
    const struct mapping *first = target_find_mapping(target, module->start);
    if (target->is_live && first)
        TRY(add_candidate(&candidates, "/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64,
                          target->pid, first->start, first->end));
    if (target->executable_link &&
        module == modules_at(module->owner, target_auxiliary_value(target, AT_ENTRY)))
        TRY(add_candidate(&candidates, "%s", target->executable_link));
    return try_candidates(module, (struct wanted_file){ROLE_BINARY, module->build_id}, &candidates,
                          &module->binary);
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

struct error *elf_module_search_debug_file(struct module *module)
{
    if (!module->path)
        return NULL;
    TRY(use_embedded(module, &module->debug));
    if (module->debug.file)
        return NULL;
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    TRY(add_by_build_id(&candidates, module, module->build_id, ".debug"));

    GElf_Word checksum;
    const struct elf_file *binary = elf_file_of(module->binary.file);
    const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    if (link)
        TRY(add_debug_name(&candidates, module, path_basename(link)));
    static const char *const suffixes[] = {".dbg", ".debug"};
    array_each (suffix, suffixes) {
        const char *name =
            ALLOCATED(arena_format(&candidates.arena, "%s%s", module->name, *suffix));
        TRY(add_debug_name(&candidates, module, name));
    }
    return try_candidates(module, (struct wanted_file){ROLE_DEBUG_FILE, module->build_id},
                          &candidates, &module->debug);
}

struct error *elf_module_search_supplement(struct module *module, const struct elf_file *debug,
                                           const char *name, struct bytes build_id,
                                           struct file_search *search)
{
    CLEANUP(candidates_deinit) struct candidates candidates = {0};
    TRY(add_by_build_id(&candidates, module, build_id, ".debug"));
    if (name[0] == '/')
        TRY(add_candidate(&candidates, "%s%s", sysroot_of(&module->owner->paths), name));
    else
        TRY(add_beside(&candidates, debug->path, "", name));
    TRY(add_beside(&candidates, debug->path, "", path_basename(name)));
    TRY(add_moved(&candidates, module->owner, path_basename(name)));
    return try_candidates(module, (struct wanted_file){ROLE_SUPPLEMENT, build_id}, &candidates,
                          search);
}

struct error *elf_module_accept_executable(struct module *module, const char *path)
{
    AUTO_ELF_FILE struct elf_file *file = NULL;
    TRY(elf_file_open(NULL, path, &file));
    if (!same_build(module, file)) {
        AUTO_TEXT struct text wanted = {0};
        text_append_build_id(&wanted, module->build_id);
        return error_create(ERROR_REFUSED,
                            "%s is not the build that was dumped; give the %s whose "
                            "build ID is %s",
                            path, module->name, text_string(&wanted));
    }
    struct file_search *search = file->has_code ? &module->binary : &module->debug;
    *search = (struct file_search){.done = true};
    return keep_file(module, &file, search);
}
