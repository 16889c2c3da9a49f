// A target is one address space and its threads, whatever holds them. Memory that is not there is
// an error that carries its address, never zeros. Reading is safe from several threads at once.
#pragma once

#include "core/api/target.h"
#include "core/arch/arch.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/base/vector.h"

// A source is what holds a target's memory: a kind of dump, or a process.
struct target_source {
    // This points the window at up to `size` bytes from the address, and at least one.
    struct error *(*window)(struct target *target, uint64_t address, uint64_t size,
                            struct window *window);
    void (*destroy)(struct target *target);

    // This appends the pages that are resident. It is called only if `knows_residency` is set.
    struct error *(*find_resident)(struct target *target, address_ranges *resident);

    // This gives the first part of a mapping's range that the source stores. What precedes that
    // part is zeros. It may be NULL.
    struct address_range (*find_stored)(struct target *target, struct address_range range);

    // This gives a module's binary or its debug file, if the source carries it. It may be NULL.
    struct bytes (*find_file)(struct target *target, const char *path, bool is_debug_file);
};

// An overlay answers for a range of addresses in place of the source. A higher layer embeds one in
// its own state.
struct target_overlay {
    struct address_range range;

    // This is like `window` in struct target_source, but takes the address from the window.
    struct error *(*window)(const struct target_overlay *overlay, uint64_t size,
                            struct window *window);

    // The target calls this if it still has the overlay when it is destroyed. It may be NULL.
    void (*destroy)(struct target_overlay *overlay);
    struct target_overlay *next;
};

// A page supplier gives pages that a dump left out, from the file behind the mapping. It must fail
// for any page that the process could have changed.
typedef struct error *page_supplier(void *context, const struct mapping *mapping, uint64_t address,
                                    struct bytes *bytes);

// A function namer gives the name and the start of the function at an address, or NULL.
typedef const char *function_namer(void *context, uint64_t address, uint64_t *start);

// This says how full the process's cgroup is, at the level that is nearest to its limit. Page cache
// does not count as used.
struct container_memory {
    uint64_t limit; // The limit is UINT64_MAX if there is none, and 0 if that is unknown.
    uint64_t used;
};

// These are the process's clocks when it was stopped, in nanoseconds. Each is 0 if unknown.
struct target_clocks {
    uint64_t wall;
    uint64_t monotonic;
};

// These two are what the system told the dumper, if the format has a place for it. Each member is 0
// or NULL if unknown.
struct recorded_machine {
    const char *release; // This is the system's version.
    uint64_t cpu_count;
    uint64_t physical_memory;
    uint64_t page_size;
};

struct recorded_usage {
    uint64_t resident;
    uint64_t peak_resident;
    uint64_t private_committed;
};

// A dump that has a list of its modules gives these. In any other they are found by their headers.
struct listed_image {
    uint64_t start;
    uint64_t end;
    const char *path;          // The path is as the target knows it, in its system's spelling.
    const char *version;       // It is NULL if the dump does not say.
    uint32_t time_stamp;       // With the size, it tells the builds of a PE image apart.
    struct bytes debug_record; // This is the CodeView record that names its PDB. It may be empty.
    bool is_unloaded;
};

struct target {
    const struct target_source *source;
    struct target_overlay *overlays; // The latest comes first.
    const struct arch *arch;
    enum target_system system;
    const char *format;       // This is the name of the dump's format, or "process".
    const char *path;         // This is the path of the dump.
    const char *command_line; // It ends in "…" if there may be more, and is NULL if unknown.
    uint64_t pid;             // It is 0 if unknown.
    struct target_clocks clocks;
    struct recorded_machine machine;
    struct recorded_usage usage;
    struct bytes auxiliary_vector;
    mapping_vector mappings;            // They are in address order.
    thread_vector threads;              // The one that took the fatal signal comes first.
    VECTOR(struct listed_image) images; // They are in the dump's order, with the program first.
    bool knows_residency;               // The kernel says, or said, which pages are resident.
    struct container_memory container;  // Only a snapshot records it; see target_read_container().
    struct arena arena;

    const char *omission;   // This names what a small dump leaves out, and is NULL for any other.
    uint64_t bytes_cut_off; // This many bytes are missing from the end of the dump.
    bool is_unverified;     // The dump's compressed stream ended before its checksum.
    _Atomic bool has_met_damage; // A part that was read has failed its checksum.
    bool omits_mappings;   // An address that is in no mapping may have been mapped all the same.
    address_ranges zeroed; // Here the dumper wrote zeros for memory that it could not read.

    bool is_live;
    const char *root;            // It is NULL unless the process has its own mounts.
    const char *executable_link; // It opens a live process's program even if that was deleted.

    page_supplier *supply_pages;
    function_namer *name_function;
    void *supplier_context; // Both of those take this.
};

void target_destroy(struct target *target);

// No other thread may read the target during these two calls.
void target_add_overlay(struct target *target, struct target_overlay *overlay);
void target_remove_overlay(struct target *target, struct target_overlay *overlay);

// The result is NULL if the source answers for the address.
struct target_overlay *target_overlay_at(const struct target *target, uint64_t address);

// A source calls this for an address that it lacks, in a mapping that may be NULL. This points the
// window at the file behind the mapping, and leaves it empty if no file vouches for those bytes.
struct error *target_supply_window(struct target *target, const struct mapping *mapping,
                                   uint64_t size, struct window *window) MUST_CHECK;

// The result is false, too, if the page that has the address is missing.
bool target_page_is_zeros(struct target *target, uint64_t address);

// A thread that has a signal goes to the front of the list.
struct error *target_add_thread(struct target *target, const struct thread *thread) MUST_CHECK;

// This joins the anonymous mappings around the address that adjoin and have the same permissions,
// since a dumper may cut one mapping in pieces. The range is empty if the address is not mapped.
struct address_range target_joined_mappings(const struct target *target, uint64_t address);
