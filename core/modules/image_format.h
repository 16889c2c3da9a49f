// An image format is a kind of program file, with the debug data that go with it. The rest of
// core/modules/ knows none by name.
#pragma once

#include "core/api/machine_code.h"
#include "core/modules/module.h"

// Each function that takes a module finds that module's files on first use.
struct image_format {
    const char *constants_section; // Constant strings are in the section of this name.

    // This adds the target's modules of this format, and says which is the executable.
    struct error *(*discover)(struct modules *modules);
    void (*close)(struct module *module);

    // This uses the file that the user named as the executable, or says why it is the wrong one.
    struct error *(*accept_executable)(struct module *module, const char *path);

    // These fill in the module's two searches. Finding nothing is not an error.
    struct error *(*search_binary)(struct module *module);
    struct error *(*search_debug_file)(struct module *module);

    // These three are as module_find_section(), module_constant_bytes() and module_find_caller().
    struct error *(*find_section)(struct module *module, const char *name,
                                  struct module_section *section);
    struct bytes (*constant_bytes)(struct module *module, uint64_t address);
    struct error *(*find_caller)(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller);

    // This is module_function_at().
    struct error *(*find_function)(struct module *module, uint64_t address,
                                   struct function_extent *extent);

    // This finds the first constant pointer that has this place, or if the place is 0, this value,
    // and fills in the other. It fails with ERROR_NOT_FOUND.
    struct error *(*find_pointer)(struct module *module, uint64_t *place, uint64_t *value);

    struct error *(*each_symbol)(struct module *module, raw_symbol_visitor *visit, void *context);

    // This visits the symbols of one name that an index has, without reading the rest. It may miss
    // some, and may be NULL.
    struct error *(*each_indexed_symbol)(struct module *module, const char *name,
                                         raw_symbol_visitor *visit, void *context);

    // This says whether a symbol that has no size reaches the address. If it is NULL, each does.
    bool (*symbol_reaches)(struct module *module, uint64_t symbol, uint64_t address);

    // This names a symbol that has only its raw name. The result is NULL if memory ran out.
    const char *(*demangle)(const char *raw_name, struct arena *arena);

    // The result is NULL if the module has no debug data.
    struct error *(*open_debug_data)(struct module *module, struct debug_data **result);

    // This appends the words that tell which build of a module's file is wanted.
    void (*describe_build)(const struct module *module, bool is_debug_file, struct text *text);
    const char *binary_remedy;
    const char *debug_file_remedy;
};
