// Debug data describe one image: its types and globals by their qualified names, its source
// positions and its locals. DWARF and PDBs each have a reader. Whatever a reader returns lives as
// long as it does, and nothing here may be used from two threads at once.
#pragma once

#include "core/api/code.h"
#include "core/base/progress.h"
#include "core/types/value.h"

// This is the program or the library that debug data describe, as it was loaded.
struct loaded_image {
    const char *name;
    uint64_t bias;         // It is the run-time address less the address in the debug data.
    struct target *target; // Variables are read from its memory.
    struct progress *progress;

    // This compilation unit's compiler is known to give globals wrong locations. It may be NULL.
    const char *misplacing_unit;
};

// A reader embeds this first in its own state.
struct debug_data {
    const struct debug_reader *reader;
};

// A code frame has what the locations of variables need to know of a stack frame.
struct code_frame {
    struct debug_data *data; // It is NULL if the code is in no module.
    uint64_t address;
    bool is_return_address;
    const struct registers *registers;

    // This has the same registers, and also those that a call may have changed.
    const struct registers *left_by_callees;

    uint64_t frame_address; // It is 0 if it is unknown.

    // An argument that has been overwritten may still be known in the caller, which may be NULL.
    const struct code_frame *caller;
};

// Every address is one at run time.
struct debug_reader {
    void (*destroy)(struct debug_data *data);

    // These two leave the result NULL if there is no such name.
    struct error *(*find_type)(struct debug_data *data, const char *name,
                               const struct type **result);
    struct error *(*find_variable)(struct debug_data *data, const char *name,
                                   const struct variable **result);

    // These visit every variable that has a place in memory, and every type's name.
    struct error *(*each_variable)(struct debug_data *data, variable_visitor *visit, void *context);
    struct error *(*each_type_name)(struct debug_data *data, name_visitor *visit, void *context);

    // The chain has at least one position, whose members are NULL and 0 where nothing is known.
    struct error *(*source_chain)(struct debug_data *data, uint64_t address,
                                  struct source_chain *chain);

    // This visits the locals of the function at index `inlined` in the frame's source chain: the
    // arguments, and then the variables in scope, the innermost first. It fails with
    // ERROR_NOT_FOUND if the function is not described.
    struct error *(*each_local)(const struct code_frame *frame, size_t inlined,
                                local_visitor *visit, void *context);
};

// A format's reader lists an image's symbols as these. Their names last as long as the reader.
struct raw_symbol {
    uint64_t address;
    uint64_t size;        // It is 0 if the file does not say.
    uint64_t section_end; // A symbol without a size reaches at most this far.
    const char *raw_name;
    const char *name; // It is NULL if it is to be demangled from the raw name.
    bool is_function;
    uint8_t strength; // Of several names for one address, the strongest is shown.
};

typedef struct error *raw_symbol_visitor(void *context, const struct raw_symbol *symbol);
