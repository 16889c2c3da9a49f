#include "runtimes/dotnet/nativeaot/debug_header.h"

#define COOKIE "DNDH"

enum {
    MOST_ENTRIES = 1024,
    LONGEST_NAME = 128,
    POINTERS_ARE_64_BITS = 1
};

struct debug_header {
    char cookie[4];
    uint16_t major;
    uint16_t minor;
    uint32_t flags;
    uint64_t types;
    uint64_t globals;
};

struct type_entry {
    uint64_t type_name;
    uint64_t field_name;
    uint32_t offset;
};

struct global_entry {
    uint64_t name;
    uint64_t address;
};

static const struct {
    unsigned header;
    unsigned dotnet;
} versions[] = {{3, 8}, {4, 9}, {5, 10}};

// Both lists are null until the runtime has started.
static bool is_header(const struct module *module, const uint8_t *bytes)
{
    struct debug_header header;
    if (memcmp(bytes, COOKIE, sizeof(header.cookie)) != 0)
        return false;
    memcpy(&header, bytes, sizeof(header));
    bool unset = header.types == 0 && header.globals == 0;
    return header.flags == POINTERS_ARE_64_BITS &&
           (unset || (modules_at(module->owner, header.types) == module &&
                      modules_at(module->owner, header.globals) == module));
}

static struct error *search_module(struct module *module, uint64_t *address)
{
    struct target *target = module->owner->target;
    const struct mapping *end = target->mappings.items + target->mappings.count;
    AUTO_WINDOW struct window window = {0};
    for (const struct mapping *mapping = target_find_mapping(target, module->start);
         mapping && mapping < end && mapping->start < module->end; mapping++) {
        if (!mapping->path || !(mapping->permissions & MAY_WRITE) || mapping->held == 0)
            continue;
        TRY(error_keep_fatal(target_span(target, mapping->start, mapping->held, &window)));
        for (size_t at = 0; at + sizeof(struct debug_header) <= window.bytes.size;
             at += sizeof(uint64_t)) {
            if (is_header(module, window.bytes.data + at)) {
                *address = mapping->start + at;
                return NULL;
            }
        }
    }
    return NULL;
}

struct error *debug_header_find(struct program *program, struct module **module, uint64_t *address)
{
    *address = 0;
    for (size_t i = 0; (*module = modules_in_search_order(program->modules, i)); i++) {
        TRY(search_module(*module, address));
        if (*address)
            return NULL;
    }
    // A dump may lack the header's page; its program still tells which runtime it has.
    struct elf_file *binary;
    struct module *executable = program->modules->executable;
    GElf_Shdr section;
    if (executable && !failed(module_binary(executable, &binary)) &&
        elf_file_section(binary, "__managedcode", &section))
        *module = executable;
    return NULL;
}

static struct error *publish(struct nativeaot *aot, const struct text *key, uint64_t value)
{
    uint64_t *kept = ALLOCATED(arena_copy(&aot->arena, &value, 1, sizeof(value)));
    return map_put_name(&aot->published, ALLOCATED(text_keep(key, &aot->arena)), kept);
}

static struct error *read_types(struct nativeaot *aot, uint64_t address)
{
    AUTO_TEXT struct text key = {0};
    for (unsigned i = 0; i < MOST_ENTRIES; i++) {
        struct type_entry entry;
        TRY(target_read(aot->target, address + i * sizeof(entry), sizeof(entry), &entry));
        if (!entry.type_name)
            break;
        text_truncate(&key, 0);
        TRY(target_read_string(aot->target, entry.type_name, LONGEST_NAME, &key));
        text_append_char(&key, '.');
        TRY(target_read_string(aot->target, entry.field_name, LONGEST_NAME, &key));
        TRY(publish(aot, &key, entry.offset));
    }
    return NULL;
}

static struct error *read_globals(struct nativeaot *aot, uint64_t address)
{
    AUTO_TEXT struct text key = {0};
    for (unsigned i = 0; i < MOST_ENTRIES; i++) {
        struct global_entry entry;
        TRY(target_read(aot->target, address + i * sizeof(entry), sizeof(entry), &entry));
        if (!entry.name)
            break;
        text_truncate(&key, 0);
        TRY(target_read_string(aot->target, entry.name, LONGEST_NAME, &key));
        TRY(publish(aot, &key, entry.address));
    }
    return NULL;
}

struct error *debug_header_read(struct nativeaot *aot)
{
    if (!aot->debug_header)
        return error_create(
            ERROR_UNSUPPORTED,
            "the dump lacks the Native AOT runtime's debug header; take a "
            "full dump (createdump -u, or DOTNET_DbgMiniDumpType=4) of a program built "
            "without DebuggerSupport=false");
    struct debug_header header;
    TRY(target_read(aot->target, aot->debug_header, sizeof(header), &header));
    array_each (known, versions) {
        if (known->header == header.major)
            aot->version = known->dotnet;
    }
    if (!aot->version)
        return error_create(
            ERROR_UNSUPPORTED,
            "this Native AOT runtime has debug header version %u, and coredig "
            "reads 3 to 5 (.NET 8 to 10); use a newer coredig, or the native commands",
            header.major);
    if (!header.types)
        return error_create(
            ERROR_UNSUPPORTED,
            "the Native AOT runtime had not started yet; only the native commands work");

    struct error *error = read_types(aot, header.types);
    if (!error)
        error = read_globals(aot, header.globals);
    // The names are in read-only data, which most dumps leave to the executable.
    struct elf_file *binary;
    if (error && error->code == ERROR_FAULT) {
        struct error *missing = module_binary(aot->module, &binary);
        if (missing) {
            error_destroy(error);
            return missing;
        }
    }
    return error_wrap(error, "cannot read the runtime's debug header");
}

bool debug_header_value(void *context, const char *key, uint64_t *value)
{
    const struct nativeaot *aot = context;
    const uint64_t *found = map_get_name(&aot->published, key);
    if (found)
        *value = *found;
    return found != NULL;
}
