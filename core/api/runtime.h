// The plugin interface. A plugin describes one runtime; core analyses. Each open target has its own
// instance. Any function but `detect` and `close` may be NULL, and a command that needs it then
// says that the runtime does not offer it. Only `scan` is called from several threads at once.
// Strings that a plugin returns live as long as its instance; those it gives a visitor, as long as
// the call.
#pragma once

#include <stdio.h>

#include "core/api/collector.h"
#include "core/api/hangs.h"
#include "core/api/heap.h"
#include "core/api/library_rules.h"
#include "core/api/live.h"
#include "core/base/cell.h"
#include "core/base/partial.h"
#include "core/formats/dwarf/call_frames.h"
#include "core/formats/dwarf/locals.h"
#include "core/modules/symbol_table.h"
#include "core/program/layout.h"

// Raised when a member changes meaning. Members are only ever added at the end of `struct runtime`,
// whose `size` says how many a plugin knows of.
enum {
    RUNTIME_INTERFACE_VERSION = 2
};

struct program;
struct heap;
struct frame;
struct physical_frame;
struct mapped_frame;
struct source_chain;
struct object_summary;

struct runtime_description {
    const char *title; // as people call it: ".NET Native AOT"
    const char *version;
    const char *collector;
    struct module *module;       // the one whose debug file describes the runtime
    const char *debug_file_adds; // NULL if the plugin does as well without that file

    // The plugin has no layout for this version, and tries its nearest. Core then checks a sample
    // of the heap before it reads any, and warns.
    bool is_unknown_version;

    bool has_unproven_module; // among the managed modules that have been read so far

    // It says why the first debug file that was found for a managed module cannot be used.
    const struct error *refused_debug_file;

    // What `frame_sources` gives follows from the address alone, so it can be asked for later.
    bool addresses_tell_sources;
};

// A file of managed code, or code that was made at run time.
struct managed_module {
    const char *name;
    const char *path; // NULL if it has no file
    uint64_t start;
    uint64_t size;               // 0 if unknown
    const struct error *problem; // why its names cannot be read; NULL if they can
    bool is_unproven; // its names are from a file that the dump cannot tell from a rebuild
    uint64_t id;      // It is the plugin's own.
};

// The file that has a managed module's source lines.
struct managed_debug_file {
    const char *path;            // It is NULL if there is none to use.
    const struct error *problem; // It says why one that was found is not used, or is NULL.
};

// As the target's runtime saw it.
struct machine {
    struct cell physical_memory;
    struct cell memory_limit; // what the runtime allows itself
    struct cell limited_by;
    struct cell cpu_count;
};

enum {
    MOST_COLLECTION_DETAILS = 24
};

// The collection in progress, or else the last one.
struct collection {
    struct cell index;
    struct cell generation;
    struct cell reason;
    struct cell explanation;
    struct cell in_progress;

    // The collector's own settings for it: the same names, which are static, on every call.
    struct named_cell details[MOST_COLLECTION_DETAILS];
    size_t detail_count;
};

// What the collector keeps about a generation, beyond the sizes of its regions.
struct generation {
    const char *name;
    struct cell free;
    struct cell collections;
    struct cell budget;
    struct cell budget_left;
    struct cell min_budget;
    struct cell max_budget;

    // Only from a collector whose regions cannot be listed.
    struct cell size;
    struct cell committed;
};

struct function_name {
    bool is_managed;    // the other members count only if this is set
    const char *name;   // NULL if the runtime has none for it
    const char *module; // NULL unless it is of a managed_module
    uint64_t start;
    bool is_library;    // it comes with the runtime, and is not the program's own
    bool is_dispatcher; // It is the runtime's own code that looks for an exception's handler.
};

struct string_contents {
    uint64_t address; // 0 if the object is not a string
    uint64_t length;
    unsigned unit_size;  // 1 for Latin-1, 2 for UTF-16
    uint64_t array_size; // of the object that has the text, unless that is the string itself
};

// One item of a collection. A list's items have no key.
struct entry {
    struct value key;
    struct value value;
};

struct static_field {
    const char *owner;
    const char *name;
    struct value value; // For a thread's own static, only `thread_statics` knows it.
    bool per_thread;
    uint64_t thread; // Only `thread_statics` sets it.
};

// One exception of a fatal chain, or the runtime's own reason for giving up.
struct fatal_error {
    const char *reason;
    uint64_t thread;
    uint64_t address; // 0 unless there is an exception
    const char *type;
    const char *message;
    unsigned depth; // 0 for the outermost
    const uint64_t *return_addresses;
    size_t frame_count;
    const char *detail; // the collector's record of a request that it refused; may be NULL
    uint64_t requested; // that request's bytes; 0 if unknown
    bool is_signal;     // only core sets it, for an end of which the runtime knows nothing

    // A runtime that records methods, and not addresses, gives these in place of the addresses.
    const struct source_position *positions;

    bool is_suppressed;   // It was set aside while the one before it was thrown, and is no cause.
    bool is_preallocated; // The runtime made it in advance, and it has recorded no stack.
    const char *problem;  // It says why a part of the exception is missing, or is NULL.
};

// In the order of blame: where several roots hold an object, the earliest kind names it.
enum root_kind {
    ROOT_STATIC,
    ROOT_THREAD_STATIC,
    ROOT_HANDLE,
    ROOT_FINALIZER, // waiting for its finalizer to run
    ROOT_EXCEPTION, // being thrown
    ROOT_RUNTIME,   // the runtime's own bookkeeping, such as the objects that hold statics
    ROOT_STACK,     // a local of a running method
};

struct root {
    enum root_kind kind;
    enum edge_kind strength; // a weak root keeps nothing alive
    const char *name;        // "Shop.Cache.Entries", "pinned handle"
    uint64_t slot;           // where the reference is stored; 0 if nowhere in memory
    uint64_t object;
    uint64_t key;    // of a dependent root, which is an edge from the key to the object
    uint64_t thread; // 0 unless it belongs to one

    // Only core sets it, for a word of a stack or a register that no map covers. It may be stale.
    bool is_possible;

    bool is_pinning; // The collector may not move its object.
};

// A reference that the runtime's own maps list for a thread.
struct frame_root {
    uint64_t address;   // It is decoded, and may point into an object, or outside the heap.
    uint64_t slot;      // Where it is stored, or 0 in a register.
    size_t frame;       // The index of the frame whose local it is.
    const char *method; // It may name an interpreted or inlined method; else NULL will do.
    bool is_pinning;
};

// Where the code of a type comes from. Arrays and instantiations go by their element or definition.
struct type_origin {
    const char *package; // Its namespace or package, which may be empty.
    const char *module;  // Its assembly, or its Java module or archive; NULL if unknown.
    const char *loader_name;
    uint64_t loader; // The `address` of its struct loader.
    bool is_library; // It belongs to the runtime or to a library, and not to the program itself.
};

// A class loader or a load context.
struct loader {
    const char *name;
    uint64_t address; // Its managed object, or 0 if it has none.
    uint64_t types;
    struct cell bytes;     // Its type data, outside the managed heap.
    struct cell unloading; // Whether it was asked to unload, if the runtime can tell.
    uint64_t keeper; // It stays loaded while this object lives. That is 0 if it can never unload.
};

struct finalizable {
    uint64_t object;
    bool is_ready; // it has died, and its finalizer has yet to run
};

typedef struct error *name_visitor(void *context, const char *name);
typedef struct error *root_visitor(void *context, const struct root *root);
typedef struct error *frame_root_visitor(void *context, const struct frame_root *root);
typedef struct error *loader_visitor(void *context, const struct loader *loader);
typedef struct error *finalizable_visitor(void *context, const struct finalizable *finalizable);
typedef struct error *setting_visitor(void *context, const struct named_cell *setting);
typedef struct error *generation_visitor(void *context, const struct generation *generation);
typedef struct error *entry_visitor(void *context, const struct entry *entry);
typedef struct error *static_visitor(void *context, const struct static_field *field);
typedef struct error *fatal_error_visitor(void *context, const struct fatal_error *fatal);
typedef struct error *address_visitor(void *context, uint64_t address);
typedef struct error *physical_frame_visitor(void *context, const struct physical_frame *frame);
typedef struct error *thread_id_visitor(void *context, uint64_t id);
typedef struct error *managed_module_visitor(void *context, const struct managed_module *module);

struct runtime {
    uint32_t size; // sizeof(struct runtime), as the plugin was compiled
    uint32_t interface_version;
    const char *name;

    // Leaves the instance NULL if the target does not have this runtime.
    struct error *(*detect)(struct program *program, void **instance);
    void (*close)(void *instance);

    // Checks that the runtime can be read. After a failure only `describe`,
    // `next_start_up_stop` and `close` are called.
    struct error *(*resolve)(void *instance);

    // The process has run: whatever was read from its changing memory is stale.
    void (*invalidate)(void *instance);

    void (*describe)(void *instance, struct runtime_description *description);
    struct error *(*layout)(void *instance, layout_visitor *visit, void *context);
    struct error *(*machine)(void *instance, struct machine *machine);
    struct error *(*settings)(void *instance, setting_visitor *visit, void *context);
    struct error *(*collection)(void *instance, struct collection *collection);
    struct error *(*generations)(void *instance, generation_visitor *visit, void *context);

    // Regions and gaps may come in any order.
    struct error *(*map_heap)(void *instance, struct heap_map *map);

    // Fills in the type with this id, allocating from the arena. Fails if the id is no type's: core
    // tries arbitrary words, to resume after a bad object.
    struct error *(*describe_type)(void *instance, struct arena *arena, struct heap_type *type);

    // Appends up to `limit` objects to each lane, and returns as soon as one lane cannot go on.
    void (*scan)(void *instance, const struct type_cache *types, struct scan_lane *lanes,
                 size_t lane_count, size_t limit);

    // The name is NULL if the runtime has none for the type.
    struct error *(*name_type)(void *instance, const struct heap_type *type, const char **name);
    struct error *(*shape_type)(void *instance, const struct heap_type *type,
                                struct object_shape *shape);
    struct error *(*string)(void *instance, struct heap *heap, const struct heap_object *object,
                            struct string_contents *contents);

    // The view of a collection by its content. The count is unknown if the object is none; `visit`
    // is NULL when only the count is wanted.
    struct error *(*entries)(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count);
    struct error *(*statics)(void *instance, static_visitor *visit, void *context,
                             struct partial *partial);

    // Every root but those on stacks. One that cannot be read makes the result partial.
    struct error *(*roots)(void *instance, struct heap *heap, root_visitor *visit, void *context,
                           struct partial *partial);
    struct error *(*finalizable)(void *instance, finalizable_visitor *visit, void *context);

    const struct library_rule *library_rules;

    struct error *(*describe_thread)(void *instance, uint64_t id, struct managed_thread *thread);

    // `symbol` is the ELF symbol at the address, or NULL.
    struct error *(*name_function)(void *instance, uint64_t address, const struct symbol *symbol,
                                   struct function_name *function);

    // Asked first for each frame. Sets `stepped`, and the caller, for those that have no call-frame
    // rules, or wrong ones.
    struct error *(*unwind)(void *instance, const struct thread *thread,
                            const struct physical_frame *frame, struct caller *caller,
                            bool *stepped);

    // Undoes the runtime's redirection of the return address that is stored at `slot`.
    struct error *(*restore_return)(void *instance, const struct thread *thread, uint64_t slot,
                                    uint64_t *return_address);

    // Visits nothing if the runtime did not end the process. Unless `thorough`, it gives only what
    // is quick to find.
    struct error *(*fatal_errors)(void *instance, bool thorough, fatal_error_visitor *visit,
                                  void *context);

    // For live processes. These are called while the process runs, or with only one thread stopped.

    // The code at which a new process should stop next, on the way to its program's first line; 0
    // once it is there, or if that is unknown. It may be called although `resolve` failed.
    uint64_t (*next_start_up_stop)(void *instance);
    struct error *(*is_collecting)(void *instance, bool *collecting);
    struct error *(*meter)(void *instance, struct meter *meter);

    // Those that the runtime still has whole records of, in any order.
    struct error *(*finished_collections)(void *instance, record_visitor *visit, void *context);
    struct error *(*collection_probes)(void *instance, enum probe_purpose purpose,
                                       struct collection_probes *probes);
    struct error *(*read_probe)(void *instance, const struct probe *probe,
                                const struct thread *thread, struct probe_reading *reading);

    struct error *(*modules)(void *instance, managed_module_visitor *visit, void *context);

    // Where the code starts that `name_function` calls by this name; of several, the one that runs
    // now, or else the first. 0 if none.
    struct error *(*find_function)(void *instance, const char *name, uint64_t *start);

    // For code whose address alone does not say which methods it runs, or on which lines. Leaves
    // the count 0 for any other frame.
    struct error *(*frame_sources)(void *instance, const struct physical_frame *frame,
                                   struct source_chain *chain);

    // In the format of the runtime's own tools. Failures to write show in the file's error
    // indicator.
    struct error *(*export_heap)(void *instance, struct heap *heap, FILE *file, uint64_t *objects,
                                 struct partial *partial);

    // Visits each thread that waits, of the platform's and of those given, and the holders of what
    // it waits for. It should walk the heap only where nothing else serves.
    struct error *(*waits)(void *instance, struct heap *heap, const virtual_threads *parked,
                           lock_visitor *visit, void *context, struct partial *partial);

    // Visits the holders of all locks, and the counts that locks keep of their waiters.
    struct error *(*locks)(void *instance, struct heap *heap, const virtual_threads *parked,
                           lock_visitor *visit, void *context, struct partial *partial);
    struct error *(*tasks)(void *instance, struct heap *heap, task_visitor *visit, void *context,
                           struct partial *partial);
    struct error *(*thread_pools)(void *instance, struct heap *heap, pool_visitor *visit,
                                  void *context, struct partial *partial);

    // Appends every virtual thread that has started and not ended, whether or not it is mounted.
    struct error *(*virtual_threads)(void *instance, virtual_threads *threads,
                                     struct partial *partial);

    // Visits the frames that a virtual thread has left in the heap, the innermost first.
    struct error *(*parked_frames)(void *instance, uint64_t object, physical_frame_visitor *visit,
                                   void *context);

    // Says whether a managed frame runs the program's own code, and not a library's. The frame may
    // have nothing but the name of a method or a field.
    struct error *(*is_own_code)(void *instance, const struct frame *frame, bool *is_own);
    const struct role_rule *role_rules;
    const struct wait_rule *wait_rules;

    // What only the runtime knows the use of. Core finds the heap's regions, stacks, malloc's
    // memory, files and executable memory by itself.
    struct error *(*memory)(void *instance, claim_visitor *visit, void *context);

    // For a dump that was cut off before the runtime's variables. Prepares, although `resolve` may
    // have failed, what describing, naming and scanning objects needs, and fills in all of the map
    // but its regions. From then on only those functions are called.
    struct error *(*salvage)(void *instance, struct heap_map *map);

    // The thread has run on since its hit: only its registers and its stack are as they were.
    struct error *(*allocation_probes)(void *instance, struct allocation_probes *probes);
    struct error *(*read_allocation)(void *instance, const struct thread *thread,
                                     struct allocation *allocation);

    // Visits the name of each type that the program has, whether or not it has objects. A name may
    // come more than once.
    struct error *(*type_names)(void *instance, name_visitor *visit, void *context,
                                struct partial *partial);

    // The living threads that may run managed code, by the ids that the process has for them.
    struct error *(*thread_ids)(void *instance, thread_id_visitor *visit, void *context);

    // Visits what the runtime's maps list for a thread's frames, which come innermost first. It
    // marks each frame that has no other references; core searches the words of the rest.
    struct error *(*stack_roots)(void *instance, const struct thread *thread,
                                 struct mapped_frame *frames, size_t count,
                                 frame_root_visitor *visit, void *context);

    struct error *(*type_origin)(void *instance, const struct heap_type *type,
                                 struct type_origin *origin);
    struct error *(*loaders)(void *instance, struct heap *heap, loader_visitor *visit,
                             void *context, struct partial *partial);

    // Appends the method that a delegate or a lambda calls, and nothing for any other object.
    struct error *(*callback_method)(void *instance, struct heap *heap,
                                     const struct heap_object *object, struct text *method);

    // Leaves the summary as it is for an object whose fields say all that there is to say.
    struct error *(*summarise)(void *instance, struct heap *heap, const struct heap_object *object,
                               struct object_summary *summary);

    // Visits each thread static once for every thread that has made room for it.
    struct error *(*thread_statics)(void *instance, static_visitor *visit, void *context,
                                    struct partial *partial);

    // Visits the names of a type's base classes and interfaces, at any distance and in any order.
    struct error *(*supertypes)(void *instance, const struct heap_type *type, name_visitor *visit,
                                void *context);

    struct error *(*is_exception)(void *instance, const struct heap_type *type, bool *is_exception);

    // Visits an exception and then its inner ones, as `fatal_errors` does.
    struct error *(*exception_chain)(void *instance, struct heap *heap, uint64_t address,
                                     fatal_error_visitor *visit, void *context);

    // Visits the arguments and then the variables of the method at this place in a managed frame's
    // source chain. It fails with ERROR_NOT_FOUND, and says why, if the runtime recorded none.
    struct error *(*frame_locals)(void *instance, const struct physical_frame *frame,
                                  size_t inlined, local_visitor *visit, void *context);

    // Visits the start of each body of code that may run for the methods of this name, overloads
    // included. It appends to `missed` a sentence about the calls that will pass none of them.
    struct error *(*function_bodies)(void *instance, const char *name, address_visitor *visit,
                                     void *context, struct text *missed);

    struct error *(*module_debug_file)(void *instance, const struct managed_module *module,
                                       struct managed_debug_file *file);
};
