// Modules are the programs and libraries that a target has loaded. Their files, symbols and debug
// data are each found on first use. A file of another build than the target's is never used.
#pragma once

#include "core/api/types.h"
#include "core/files/mapped_file.h"

// A module is one program or library, and `struct modules` is the list of a target's. Both are
// opaque, and outlive the plugin's instance.
struct module;
struct modules;

struct modules *program_modules(const struct program *program);

// These three give NULL if there is no such module. The executable is first in the search order.
struct module *modules_executable(const struct modules *modules);
struct module *modules_at(const struct modules *modules, uint64_t address);
struct module *modules_in_search_order(const struct modules *modules, size_t place);

// A name matches with or without its extensions, so "libc" finds libc.so.6.
bool module_name_matches(const char *file_name, const char *name);
struct error *modules_find(const struct modules *modules, const char *name, struct module **result)
    MUST_CHECK;

const char *module_name(const struct module *module);

// This is the version of a PE image's file, such as "10.0.1226.42308". It is NULL if it is unknown.
const char *module_version(const struct module *module);

// This says whether the module is an assembly, which Windows loads as it does any library.
bool module_has_managed_code(const struct module *module);

struct address_range module_range(const struct module *module);
bool module_contains(const struct module *module, uint64_t address);

// This fails if the module's own file is not at hand, and says how to supply it.
struct error *module_require_binary(struct module *module) MUST_CHECK;
bool module_has_debug_file(struct module *module);

// This makes the error for a module that has no debug file, on which `need` depends.
struct error *module_lacks_debug_file(struct module *module, const char *need) MUST_CHECK;

struct module_section {
    const char *file;           // This is the path of the file that was read.
    struct address_range range; // It is empty if the module has no such section.
    struct bytes bytes;         // They are the binary's, and empty without it.
};

// This looks in the binary, or without one in the debug file. It fails if there is neither.
struct error *module_find_section(struct module *module, const char *name,
                                  struct module_section *section) MUST_CHECK;

// This gives what the binary has at an address, up to the end of its segment's last page. The
// result is empty unless that segment is read-only.
struct bytes module_constant_bytes(struct module *module, uint64_t address);

// This gives the whole file behind a mapping that is no module, for a caller that can tell whether
// it is the right one, and knows which parts the process never changes. The bytes live as long as
// the modules.
struct error *modules_find_data_file(struct modules *modules, const struct mapping *mapping,
                                     struct bytes *bytes) MUST_CHECK;

// The visitor keeps a file by copying the structure and zeroing the original.
typedef struct error *data_file_visitor(void *context, const char *path, struct mapped_file *file);

// This visits each regular file that may be the one at this path of the target's: those of its name
// that came along with a dump, and then the path itself.
struct error *modules_each_data_file(const struct modules *modules, const char *path,
                                     data_file_visitor *visit, void *context) MUST_CHECK;

// Names of symbols are demangled, omit parameter lists, and live as long as their module.
struct symbol {
    uint64_t address;
    uint64_t size; // The size is 0 if the file does not say.
    const char *name;
    const char *raw_name;
    bool is_function;
    struct module *module;
};

typedef struct error *symbol_visitor(void *context, const struct symbol *symbol);

// These two fail with ERROR_NOT_FOUND if there is no such symbol.
struct error *module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol)
    MUST_CHECK;

struct error *module_find_symbol(struct module *module, const char *name, struct symbol *symbol)
    MUST_CHECK;

// This visits, in address order, the symbols whose demangled or raw name matches the glob.
struct error *module_match_symbols(struct module *module, const char *pattern,
                                   symbol_visitor *visit, void *context) MUST_CHECK;

// This looks in every module, the executable first. It fails with ERROR_NOT_FOUND.
struct error *program_find_symbol(struct program *program, const char *name, uint64_t *address)
    MUST_CHECK;

// The result is NULL if the module has no such type, or no debug data.
struct error *module_find_type(struct module *module, const char *name, const struct type **result)
    MUST_CHECK;

// This visits every variable of the module's debug data that has a place in memory.
struct error *module_each_variable(struct module *module, variable_visitor *visit, void *context)
    MUST_CHECK;

// For such a variable, these give the address from which its location is worked out, and the
// constant that is added last. Each is 0 if there is none.
uint64_t variable_anchor(const struct variable *variable);
uint64_t variable_displacement(const struct variable *variable);

// This says that a compilation unit gives its globals wrong locations, so that core refuses them. A
// module has at most one such unit, and the name is not copied.
void module_distrust_unit(struct module *module, const char *unit);
