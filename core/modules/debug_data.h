// This file reads what a module's debug file and its call-frame rules say. Each is opened on first
// use.
#pragma once

#include "core/modules/module.h"

// The result is NULL if the module has no debug data.
struct error *module_debug_data(struct module *module, struct debug_data **result) MUST_CHECK;

// The result is NULL if the module has no such name, or no debug data.
struct error *module_find_variable(struct module *module, const char *name,
                                   const struct variable **result) MUST_CHECK;

struct error *module_each_type_name(struct module *module, name_visitor *visit, void *context)
    MUST_CHECK;
struct error *module_source_chain(struct module *module, uint64_t address,
                                  struct source_chain *chain) MUST_CHECK;
