// This file finds the symbols that the compiler makes for a class.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/system.h"

// This gives the mangled name of the symbol's class, or NULL if the symbol has another form.
struct error *symbol_class(struct nativeaot *aot, struct symbol_form form, const char *raw_name,
                           const char **mangled) MUST_CHECK;

typedef struct error *class_symbol_visitor(void *context, const char *mangled, uint64_t address);

struct error *class_symbols_each(struct nativeaot *aot, struct symbol_form form,
                                 class_symbol_visitor *visit, void *context) MUST_CHECK;

// A PDB has a structure for each kind of a class's statics. `kind` is GCSTATICS, NONGCSTATICS or
// THREADSTATICS. The list is empty if there is no such structure; else it may begin with a base.
struct error *class_static_members(struct nativeaot *aot, const char *kind, const char *mangled,
                                   struct member_list *members) MUST_CHECK;
