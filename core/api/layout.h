// This header holds a runtime's layout as data. Each address, offset and size is a row, resolved on
// first use from the best source at hand: what the runtime publishes, then symbols and DWARF, then
// disassembly or a search, then a table by platform and version. A row remembers its source.
#pragma once

#include "core/api/modules.h"

enum layout_kind {
    LAYOUT_ADDRESS, // The row is the address of the symbol `native`.
    LAYOUT_OFFSET,  // The row is the offset of the member `native`, written "Type.member".
    LAYOUT_SIZE,    // The row is the size of the type `native`.
    LAYOUT_NUMBER,  // The row is a mask, a shift or an index.
};

enum layout_source {
    SOURCE_NOT_TRIED,
    SOURCE_NONE,
    SOURCE_RUNTIME,
    SOURCE_SYMBOLS,
    SOURCE_DWARF,
    SOURCE_DISASSEMBLY,
    SOURCE_SEARCH,
    SOURCE_TABLE,
    SOURCE_PDB,
};

struct layout_default {
    // The value holds from this version on. The oldest comes first, and 0 ends the list.
    unsigned since;

    uint64_t value;
};

// This is what a row's defaults are on a platform other than Linux on x86-64.
struct layout_platform {
    bool is_same;
    struct layout_default defaults[3]; // These count unless it is the same.
};

// One of each pair goes among the members of a spec. With neither, it has no default there.
#define WINDOWS_TOO .windows.is_same = true
#define ON_WINDOWS(...) .windows.defaults = {__VA_ARGS__}
#define ARM64_TOO .arm64.is_same = true
#define ON_ARM64(...) .arm64.defaults = {__VA_ARGS__}

struct layout_spec {
    const char *name;
    enum layout_kind kind;
    const char *published[2]; // These are its keys in the runtime's own description.
    const char *native;       // A leading "::" stands for the layout's scope.

    struct layout_default defaults[3]; // These hold for Linux on x86-64.
    struct layout_platform windows;    // This is Windows on x86-64.
    struct layout_platform arm64;      // This is Linux on arm64.
};

// A large layout has sections, so that each part of a plugin can keep its own rows. The rows of
// section N are numbered from N * LAYOUT_SECTION_ROWS.
enum {
    LAYOUT_SECTION_ROWS = 256
};

struct layout_section {
    const struct layout_spec *specs;
    size_t count;
};

// This is a row's index among the specs of its section.
#define LAYOUT_PLACE(row) ((row) % LAYOUT_SECTION_ROWS)

struct layout_row {
    uint64_t value;
    enum layout_source source;
};

struct layout_sources {
    bool (*find_published)(void *context, const char *key, uint64_t *value); // It may be NULL.
    void *context;
    struct module *module;
    const char *scope; // The scope is a C++ namespace.
    unsigned version;
};

struct layout {
    const struct layout_section *const *sections;
    size_t count; // It is above the number of every row.
    struct layout_sources sources;
    struct layout_row *rows;

    // This works a row out and calls layout_set(), if it can. It may be NULL.
    struct error *(*derive)(void *context, size_t row);
    void *derive_context;
};

typedef struct error *layout_visitor(void *context, const struct layout_spec *spec,
                                     const struct layout_row *row);

// The list of sections ends with NULL, and must outlive the layout.
struct error *layout_init(struct layout *layout, const struct layout_section *const *sections,
                          const struct layout_sources *sources) MUST_CHECK;

void layout_deinit(struct layout *layout);

// This records a value that the plugin worked out itself.
void layout_set(struct layout *layout, size_t row, uint64_t value, enum layout_source source);

// This fails with ERROR_NOT_FOUND, and a remedy, if no source has the row.
struct error *layout_get(struct layout *layout, size_t row, uint64_t *value) MUST_CHECK;

// This reads `size` bytes at the row's value plus `base`, which is 0 for the address of a global.
struct error *layout_read(struct layout *layout, size_t row, uint64_t base, size_t size,
                          uint64_t *value) MUST_CHECK;

struct error *layout_read_word(struct layout *layout, size_t row, uint64_t base, uint64_t *value)
    MUST_CHECK;

// This resolves and visits every row.
struct error *layout_each(struct layout *layout, layout_visitor *visit, void *context) MUST_CHECK;
