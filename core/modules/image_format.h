// An image format is a kind of program file, with the debug data that go with it. The rest of
// core/modules/ knows none by name.
#pragma once

#include "core/formats/debug/debug_data.h"
#include "core/modules/module.h"

// Each function but the first takes a module that the first has added, and finds that module's
// files on first use.
struct image_format {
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

    struct error *(*each_symbol)(struct module *module, raw_symbol_visitor *visit, void *context);

    // The result is NULL if the module has no debug data.
    struct error *(*open_debug_data)(struct module *module, struct debug_data **result);
};
