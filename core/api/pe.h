// This header reads PE images and their x64 unwind data. .NET uses both on every system, also for
// code that it compiles at run time.
#pragma once

#include "core/api/code.h"

// Everything here is read through one of these, whether from a target or from a file.
struct pe_memory {
    struct error *(*read)(void *context, uint64_t address, size_t size, void *buffer);
    void *context;
};

enum pe_directory_kind {
    PE_EXPORTS = 0,
    PE_RESOURCES = 2,
    PE_FUNCTIONS = 3,
    PE_RELOCATIONS = 5,
    PE_DEBUG = 6,
    PE_IMPORT_ADDRESSES = 12,
    PE_MANAGED_HEADER = 14,
    PE_DIRECTORY_COUNT = 16,
};

enum {
    PE_MOST_SECTIONS = 96,
    PE_GUID_SIZE = 16,
};

// An address of 32 bits is relative: it counts from the start of the image as it is loaded.
struct pe_directory {
    uint32_t address;
    uint32_t size;
};

struct pe_section {
    char name[8]; // It lacks its NUL if it has eight characters.
    uint32_t size;
    uint32_t address;
    uint32_t file_size;
    uint32_t file_offset;
    uint32_t unused[3];
    uint32_t flags;
};

struct pe_image {
    struct pe_memory memory;
    uint64_t base;
    bool is_flat; // The image lies in memory as it does in its file.

    // pe_read_headers() fills in the rest.
    struct address_range file_header; // This part has the stamp.
    uint32_t stamp;                   // The stamp is a hash of the build, or else its time.
    uint32_t size;
    uint32_t headers_size;
    uint64_t preferred_base;
    bool is_library;
    struct pe_directory directories[PE_DIRECTORY_COUNT];
    struct pe_section sections[PE_MOST_SECTIONS];
    size_t section_count; // There is at least one.
};

struct error *pe_read_headers(struct pe_image *image) MUST_CHECK;

// This gives the place in the image's memory of a relative address.
uint64_t pe_locate(const struct pe_image *image, uint32_t address);

struct pe_debug_entry {
    uint32_t characteristics;
    uint32_t stamp;
    uint16_t major_version;
    uint16_t minor_version;
    uint32_t type;
    uint32_t size;
    uint32_t address;
    uint32_t file_offset;
};

enum {
    PE_DEBUG_CODE_VIEW = 2,
    PE_DEBUG_EMBEDDED_PDB = 17,
};

typedef struct error *pe_debug_visitor(void *context, const struct pe_debug_entry *entry);

struct error *pe_each_debug_entry(const struct pe_image *image, pe_debug_visitor *visit,
                                  void *context) MUST_CHECK;

// A CodeView record names the image's PDB.
struct pe_code_view {
    uint8_t guid[PE_GUID_SIZE];
    uint32_t age;
    const char
        *name; // It points into the record, at the last part of the path that the linker saw.
};

// The result is false for a record that is damaged, or of a kind from before 2002.
bool pe_parse_code_view(struct bytes record, struct pe_code_view *code_view);

// This is a function, or a piece of one. Its members count from the base of its code.
struct runtime_function {
    uint32_t start;
    uint32_t end;
    uint32_t unwind_data;
};

// This header is followed by the steps of a prologue, the last first. Each step takes one to three
// units of 16 bits.
struct unwind_data {
    uint8_t version : 3;
    uint8_t flags : 5;
    uint8_t prologue_size;
    uint8_t unit_count;
    uint8_t frame_register : 4;
    uint8_t frame_offset : 4;
};

// This is a sorted table of runtime functions.
struct function_table {
    struct pe_memory memory;
    uint64_t base;
    uint64_t first;
    uint64_t count;
};

// This gives the entry that has the address. If there is none, it gives zeros and the table's
// count.
struct error *function_table_find(const struct function_table *table, uint64_t address,
                                  struct runtime_function *function, uint64_t *index) MUST_CHECK;

// This steps out of a frame of the function, whose `end` is 0 for a leaf that has no entry. The
// table's memory has the stack too. An empty table will do for code that never jumps between the
// pieces of a function. `preserved` is as target_callee_saved() gives it.
struct error *function_table_find_caller(const struct function_table *table,
                                         struct runtime_function function,
                                         const struct physical_frame *frame, uint64_t preserved,
                                         struct caller *caller) MUST_CHECK;
