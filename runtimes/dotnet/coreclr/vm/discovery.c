#include "runtimes/dotnet/coreclr/vm/discovery.h"

#include "runtimes/dotnet/contract/descriptor.h"
#include "runtimes/dotnet/coreclr/vm/derive.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"
#include "runtimes/dotnet/coreclr/vm/system.h"

struct error *discover_runtime(struct coreclr *clr, bool *is_dotnet)
{
    clr->system = target_system(clr->target) == SYSTEM_WINDOWS ? &clr_on_windows : &clr_on_linux;
    return clr->system->find_runtime(clr, is_dotnet);
}

static struct error *not_started(void)
{
    return error_create(ERROR_UNSUPPORTED,
                        "the .NET runtime had not started yet; only the native commands work");
}

// Two types whose shapes never change show that the table of variables and the type records are
// as the layout has them.
static struct error *check_known_types(struct coreclr *clr)
{
    struct clr_table string;
    struct clr_table free_space;
    TRY(clr_read_global(clr, CLR_STRING_TYPE, &clr->string_type));
    TRY(clr_read_global(clr, CLR_FREE_TYPE, &clr->free_type));
    if ((!clr->string_type || !clr->free_type) && !clr_is_unknown_version(clr))
        return not_started();
    TRY(error_wrap(clr_table_read(clr, clr->string_type, &string), "the type of strings"));
    TRY(error_wrap(clr_table_read(clr, clr->free_type, &free_space), "the type of free space"));
    if (string.component_size == sizeof(uint16_t) && !string.is_array &&
        free_space.component_size == 1 && free_space.base_size == GC_MIN_OBJECT_SIZE)
        return NULL;
    return error_create(ERROR_CORRUPT,
                        "the types of strings and of free space have the wrong sizes");
}

// Older runtimes can do without their descriptor, which some dumps lack.
static struct error *read_descriptor(struct coreclr *clr)
{
    struct descriptor descriptor;
    TRY(error_keep_fatal(descriptor_read(clr->program, clr->module, &clr->published, &descriptor)));
    if (clr->version >= FIRST_DESCRIBED_VERSION)
        descriptor_drop_unpublished(&clr->layout);
    if (descriptor.address)
        layout_set(&clr->layout, CLR_DESCRIPTOR, descriptor.address, SOURCE_SEARCH);
    if (descriptor.address || clr->version < FIRST_DESCRIBED_VERSION)
        return NULL;
    TRY(module_require_binary(clr->module));
    return error_create(ERROR_UNSUPPORTED, "the dump lacks the runtime's contract descriptor; %s",
                        target_full_dump_remedy(clr->target));
}

struct error *discover_layout(struct coreclr *clr, const struct layout_section *const *sections,
                              void (*set_older_rows)(struct coreclr *clr))
{
    if (!clr->module)
        return not_started();
    if (!clr->version) {
        TRY(module_require_binary(clr->module));
        return error_create(ERROR_UNSUPPORTED, "%s does not say which version it is",
                            module_name(clr->module));
    }
    if (clr->version < clr->processor->oldest_version)
        return error_create(ERROR_UNSUPPORTED,
                            "coredig reads .NET %u and later on %s, and this is .NET %s; only the "
                            "native commands work",
                            clr->processor->oldest_version, clr->processor->name,
                            clr->full_version);
    struct layout_sources sources = {.find_published = published_find,
                                     .context = &clr->published,
                                     .module = clr->module,
                                     .version =
                                         (unsigned)max_u64(clr->version, CLR_OLDEST_IN_TABLES)};
    TRY(layout_init(&clr->layout, sections, &sources));
    clr->layout.derive = clr_derive_row;
    clr->layout.derive_context = clr;
    if (clr_is_before_8(clr) && target_system(clr->target) == SYSTEM_LINUX)
        set_older_rows(clr);
    TRY(read_descriptor(clr));
    // A dump without a heap has only the types that its stacks need.
    struct error *error = check_known_types(clr);
    TRY(clr_is_unknown_version(clr) ? error : error_ignore(error, ERROR_FAULT));

    uint64_t variables;
    TRY(clr_read_global(clr, CLR_GC_VARIABLES, &variables));
    return dotnet_gc_init(&clr->gc, clr->program, variables, &sources);
}
