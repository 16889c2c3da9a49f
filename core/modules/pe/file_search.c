// This file finds a module's image by its time stamp and size, and its PDB by GUID and age.

#include <inttypes.h>
#include <limits.h>

#include "core/modules/pe/state.h"
#include "core/modules/pe/stores.h"

// With either of these flags in its managed header, an assembly has no native code but
// ReadyToRun's.
enum {
    MANAGED_FLAGS = 16,
    IS_IL_ONLY = 1,
    IS_IL_LIBRARY = 4,
};

// A GUID begins with three little-endian numbers.
void pe_module_use_code_view(struct module *module, struct bytes record)
{
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6};
    struct pe_module *state = pe_module_of(module);
    if (!pe_parse_code_view(record, &state->code_view))
        return;
    for (size_t i = 0; i < PE_GUID_SIZE; i++)
        state->build_id[i] = state->code_view.guid[i < ARRAY_SIZE(order) ? order[i] : i];
    module->build_id = (struct bytes){state->build_id, PE_GUID_SIZE};
}

static void append_key(const struct module *module, bool is_pdb, struct text *key)
{
    const struct pe_module *state = pe_module_of(module);
    if (!is_pdb) {
        text_format(key, "%08" PRIX32 "%" PRIx64, state->listed->time_stamp,
                    module->end - module->start);
        return;
    }
    array_each (byte, state->build_id)
        text_format(key, "%02X", *byte);
    text_format(key, "%" PRIX32, state->code_view.age);
}

void pe_module_describe_build(const struct module *module, bool is_debug_file, struct text *text)
{
    const char *pdb = pe_module_of(module)->code_view.name;
    if (is_debug_file && !pdb) {
        text_append(text, " (which names no PDB)");
        return;
    }
    if (is_debug_file)
        text_format(text, " (%s, with the GUID and age ", pdb);
    else
        text_append(text, " (time stamp and size ");
    append_key(module, is_debug_file, text);
    text_append(text, ")");
}

static struct error *keep_file(struct module *module, struct module_file file,
                               struct file_search *search)
{
    struct arena *arena = &module->owner->arena;
    file.path = ALLOCATED(arena_string(arena, file.path));
    search->file = ALLOCATED(arena_copy(arena, &file, 1, sizeof(file)));
    return NULL;
}

static struct error *note_mismatch(struct module *module, const char *path,
                                   struct file_search *search)
{
    if (!search->mismatch)
        search->mismatch = ALLOCATED(arena_string(&module->owner->arena, path));
    return NULL;
}

static struct error *search(struct module *module, const char *name, struct file_search *outcome,
                            struct error *(*try_file)(struct module *, const char *,
                                                      struct mapped_file *))
{
    AUTO_TEXT struct text key = {0};
    append_key(module, outcome == &module->debug, &key);
    TRY(text_check(&key));
    return stores_search(&(struct wanted_file){module, name, key.data, try_file, outcome},
                         pe_module_of(module)->symbol_path);
}

// The file's pages are copied and relocated at once, and never run.
static struct error *try_image(struct module *module, const char *path, struct mapped_file *file)
{
    struct pe_module *state = pe_module_of(module);
    struct pe_image image;
    if (error_consume(pe_image_of_file(&file->bytes, &image)))
        return NULL;
    if (image.stamp != state->listed->time_stamp || image.size != module->end - module->start)
        return note_mismatch(module, path, &module->binary);
    for (size_t i = 0; i < image.section_count; i++) {
        const struct pe_section *section = &image.sections[i];
        if ((uint64_t)section->file_offset + section->file_size > file->bytes.size)
            return note_mismatch(module, path, &module->binary);
    }
    state->loaded = ALLOCATED(calloc(1, image.size));
    pe_load(&image, file->bytes, module->start, state->loaded);
    state->binary = *file;
    *file = (struct mapped_file){0};
    return keep_file(module, (struct module_file){.path = path, .bytes = state->binary.bytes},
                     &module->binary);
}

static bool has_constants(const struct target *target, const struct pe_image *image)
{
    for (size_t i = 0; i < image->section_count; i++) {
        const struct pe_section *section = &image->sections[i];
        if (!(section->flags & (PE_SECTION_WRITABLE | PE_SECTION_DISCARDABLE)) &&
            target_held(target, image->base + section->address, section->size) < section->size)
            return false;
    }
    return true;
}

// A full dump has the whole image, and needs no file.
struct error *pe_module_search_binary(struct module *module)
{
    const struct target *target = module->owner->target;
    const struct pe_image *image;
    TRY(pe_module_dumped_image(module, &image));
    if (image && has_constants(target, image))
        return keep_file(module, (struct module_file){.path = target->path}, &module->binary);
    return search(module, module->name, &module->binary, try_image);
}

// A portable PDB, which belongs to an assembly, does not open as a native one.
static struct error *try_pdb(struct module *module, const char *path, struct mapped_file *file)
{
    struct pe_module *state = pe_module_of(module);
    struct pdb_file *pdb = NULL;
    struct arena *arena = &module->owner->arena;
    AUTO_ERROR struct error *error = pdb_file_create(file->bytes, path, &pdb);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error) {
        module->debug.shortfall = ALLOCATED(arena_string(arena, error->message));
        return NULL;
    }
    struct pdb_identity identity = pdb_file_identity(pdb);
    if (identity.age != state->code_view.age ||
        memcmp(identity.guid, state->code_view.guid, PE_GUID_SIZE) != 0) {
        pdb_file_destroy(pdb);
        return note_mismatch(module, path, &module->debug);
    }
    state->pdb = pdb;
    state->pdb_bytes = *file;
    *file = (struct mapped_file){0};
    const char *lack = pdb_file_lack(pdb);
    module->debug.shortfall = lack ? ALLOCATED(arena_format(arena, "%s %s", path, lack)) : NULL;
    return keep_file(module,
                     (struct module_file){path, state->pdb_bytes.bytes, lack ? NULL : "pdb", pdb},
                     &module->debug);
}

static struct error *read_code_view(void *context, const struct pe_debug_entry *entry)
{
    struct module *module = context;
    struct pe_module *state = pe_module_of(module);
    if (entry->type != PE_DEBUG_CODE_VIEW || state->code_view.name)
        return NULL;
    size_t size = min_u64(entry->size, PATH_MAX);
    uint8_t *record = ALLOCATED(arena_allocate(&module->owner->arena, size + 1, 1));
    TRY(pe_read(state->image, entry->address, size, record));
    pe_module_use_code_view(module, (struct bytes){record, size});
    return NULL;
}

// Not every dumper copies the image's record into the list of modules.
static struct error *has_native_pdb(struct module *module, bool *has)
{
    const struct pe_image *image = NULL;
    uint32_t flags = 0;
    TRY(error_keep_fatal(pe_module_image(module, &image)));
    if (image)
        TRY(error_keep_fatal(pe_each_debug_entry(image, read_code_view, module)));
    if (image && module->has_managed_code)
        TRY(error_keep_fatal(pe_read(image,
                                     image->directories[PE_MANAGED_HEADER].address + MANAGED_FLAGS,
                                     sizeof(flags), &flags)));
    *has = pe_module_of(module)->code_view.name && !(flags & (IS_IL_ONLY | IS_IL_LIBRARY));
    return NULL;
}

struct error *pe_module_search_pdb(struct module *module)
{
    bool has_pdb;
    TRY(has_native_pdb(module, &has_pdb));
    return has_pdb ? search(module, pe_module_of(module)->code_view.name, &module->debug, try_pdb)
                   : NULL;
}

// The user may name the PDB in place of the program.
struct error *pe_module_accept_executable(struct module *module, const char *path)
{
    AUTO_MAPPED_FILE struct mapped_file file = {0};
    TRY(mapped_file_init(&file, path));
    bool is_image =
        file.bytes.size >= strlen("MZ") && memcmp(file.bytes.data, "MZ", strlen("MZ")) == 0;
    struct file_search *outcome = is_image ? &module->binary : &module->debug;
    bool has_pdb = false;
    if (is_image)
        TRY(try_image(module, path, &file));
    else
        TRY(has_native_pdb(module, &has_pdb));
    if (has_pdb)
        TRY(try_pdb(module, path, &file));
    outcome->done = true;
    if (outcome->file)
        return NULL;
    if (outcome->shortfall)
        return error_create(ERROR_REFUSED, "%s", outcome->shortfall);
    AUTO_TEXT struct text wanted = {0};
    pe_module_describe_build(module, false, &wanted);
    return error_create(ERROR_REFUSED, "%s is not the build that was dumped; give the right %s%s",
                        path, module->name, text_string(&wanted));
}
