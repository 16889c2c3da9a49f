#include "runtimes/dotnet/nativeaot/vm/debug_header.h"

#include "runtimes/dotnet/contract/descriptor.h"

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
           (unset ||
            (module_contains(module, header.types) && module_contains(module, header.globals)));
}

struct header_search {
    struct module *module;
    uint64_t address;
    uint64_t descriptor;
};

static struct error *search_window(void *context, const struct window *window)
{
    struct header_search *search = context;
    for (size_t at = 0; at + sizeof(struct debug_header) <= window->bytes.size;
         at += sizeof(uint64_t)) {
        if (memcmp(window->bytes.data + at, DESCRIPTOR_MAGIC, sizeof(DESCRIPTOR_MAGIC)) == 0)
            search->descriptor = window->address + at;
        if (is_header(search->module, window->bytes.data + at)) {
            search->address = window->address + at;
            return error_stop();
        }
    }
    return NULL;
}

static struct error *search_module(struct module *module, uint64_t *address, uint64_t *descriptor)
{
    struct header_search search = {.module = module};
    TRY(error_ignore(module_each_data_window(module, search_window, &search), ERROR_STOP));
    *address = search.address;
    *descriptor = search.address ? 0 : search.descriptor;
    return NULL;
}

struct error *debug_header_find(struct program *program, struct module **module, uint64_t *address,
                                uint64_t *descriptor)
{
    *address = *descriptor = 0;
    for (size_t i = 0; (*module = modules_in_search_order(program_modules(program), i)); i++) {
        TRY(search_module(*module, address, descriptor));
        if (*address || *descriptor)
            return NULL;
    }
    // A dump may lack the header's page; its program still tells which runtime it has.
    struct module *executable = modules_executable(program_modules(program));
    struct module_section section;
    struct symbol export;
    if (executable && !error_consume(module_require_binary(executable)) &&
        ((!error_consume(module_find_section(executable, "__managedcode", &section)) &&
          section.range.end) ||
         !error_consume(module_find_symbol(executable, "DotNetRuntimeDebugHeader", &export))))
        *module = executable;
    return NULL;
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
        if (string_equal(text_string(&key), "ThreadBuffer")) {
            text_truncate(&key, 0);
            text_append(&key, "RuntimeThreadLocals");
        }
        text_append_char(&key, '.');
        TRY(target_read_string(aot->target, entry.field_name, LONGEST_NAME, &key));
        TRY(published_put(&aot->published, &key, entry.offset));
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
        TRY(published_put(&aot->published, &key, entry.address));
    }
    return NULL;
}

struct error *debug_header_read(struct nativeaot *aot)
{
    if (!aot->debug_header)
        return error_create(
            ERROR_UNSUPPORTED,
            "the dump lacks the Native AOT runtime's debug header or contract descriptor; %s, of a "
            "program built without DebuggerSupport=false",
            target_full_dump_remedy(aot->target));
    struct debug_header header;
    TRY(target_read(aot->target, aot->debug_header, sizeof(header), &header));
    aot->is_unknown_version = true;
    aot->version = versions[0].dotnet;
    array_each (known, versions) {
        if (known->header <= header.major)
            aot->version = known->dotnet;
        if (known->header == header.major)
            aot->is_unknown_version = false;
    }
    if (aot->is_unknown_version)
        aot->full_version = ALLOCATED(
            arena_format(&aot->arena, "%swith debug header version %u",
                         header.major < versions[0].header ? "7 or older, " : "", header.major));
    aot->has_started = header.types != 0;
    if (!aot->has_started)
        return NULL;
    struct error *error = read_types(aot, header.types);
    if (!error)
        error = read_globals(aot, header.globals);
    // The names are in read-only data, which most dumps leave to the executable.
    if (error && error->code == ERROR_FAULT) {
        struct error *missing = module_require_binary(aot->module);
        if (missing) {
            error_destroy(error);
            return missing;
        }
    }
    return error_wrap(error, "cannot read the runtime's debug header");
}
