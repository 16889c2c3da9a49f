// A module's DWARF: types and globals by their qualified names, and source positions. Names are
// indexed on the first look-up by name. Nothing here may be used from two threads at once.
#pragma once

#include "core/modules/module.h"
#include "core/types/value.h"

// A global, a static member or an enumerator.
struct variable {
    const char *name;  // qualified
    const char *scope; // NULL at the top level
};

typedef struct error *variable_visitor(void *context, const struct variable *variable);
typedef struct error *name_visitor(void *context, const char *name);

void debug_info_destroy(struct debug_info *info);

// The result is NULL if the module has no such name, or no DWARF.
struct error *module_find_type(struct module *module, const char *name, const struct type **result)
    MUST_CHECK;
struct error *module_find_variable(struct module *module, const char *name,
                                   const struct variable **result) MUST_CHECK;

// Every variable with a place in memory, and every type's name.
struct error *module_each_variable(struct module *module, variable_visitor *visit, void *context)
    MUST_CHECK;
struct error *module_each_type_name(struct module *module, name_visitor *visit, void *context)
    MUST_CHECK;

// Unknown if it was optimised out.
struct error *variable_value(const struct variable *variable, struct value *value) MUST_CHECK;

// The address from which its location is worked out, and the constant that is added last; each 0 if
// there is none.
uint64_t variable_anchor(const struct variable *variable);
uint64_t variable_displacement(const struct variable *variable);

struct source_position {
    const char *function; // NULL if DWARF does not name it
    const char *file;     // NULL if unknown
    unsigned line;
    bool is_library;        // managed code that comes with the runtime
    const char *parameters; // It reads "(System.Int32, System.String)", or is NULL if unknown.
    uint64_t method;        // It is the runtime's record of a managed method, or 0.
};

enum {
    MOST_INLINED = 32
};

// The functions that the code at an address belongs to: the innermost inlined one first, and last
// the one that has the frame. There is always at least one.
struct source_chain {
    struct source_position positions[MOST_INLINED];
    size_t count;
};

struct error *module_source_chain(struct module *module, uint64_t address,
                                  struct source_chain *chain) MUST_CHECK;
