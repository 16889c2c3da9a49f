#include "runtimes/dotnet/coreclr/source/frame_sources.h"

#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/source/code_map.h"
#include "runtimes/dotnet/coreclr/source/method_signature.h"
#include "runtimes/dotnet/coreclr/source/pdb_search.h"
#include "runtimes/dotnet/metadata/pdb.h"

static struct error *find_line(struct coreclr *clr, const struct managed_code *code,
                               const struct clr_method *method, uint64_t address,
                               struct source_position *position)
{
    const struct ecma *pdb;
    CLEANUP(code_map_deinit) struct code_map map = {0};
    AUTO_TEXT struct text path = {0};
    TRY(assembly_find_pdb(clr, method->owner->assembly, &pdb));
    if (!pdb)
        return NULL;
    TRY(code_map_init(&map, clr, code));
    TRY(assembly_check_file(clr, method->owner->assembly, map.window.address));
    struct il_place place = code_map_find_il(&map, (uint32_t)(address - code->start));
    if (!place.is_known)
        return NULL;
    struct pdb_line line = pdb_find_line(pdb, method->row, place.offset);
    pdb_append_document(pdb, line.document, &path);
    if (line.line == 0 || path.length == 0)
        return text_check(&path);
    position->file = ALLOCATED(text_keep(&path, &clr->arena));
    position->line = line.line;
    return NULL;
}

// The position's method stays 0 if the address is in none.
static struct error *describe(struct coreclr *clr, uint64_t address,
                              struct source_position *position)
{
    struct managed_code code;
    struct clr_method method = {0};
    const struct function_name *named;
    struct method_signature *signature = NULL;
    TRY(clr_code_at(clr, address, &code));
    if (!code.method)
        return NULL;
    TRY(clr_name_method(clr, code.method, &named));
    TRY(clr_method_read(clr, code.method, &method));
    *position = (struct source_position){
        .function = named->name, .is_library = named->is_library, .method = code.method};
    if (!method.owner || !method.owner->assembly)
        return NULL;
    TRY(error_keep_fatal(method_signature_find(clr, code.method, &signature)));
    TRY(error_keep_fatal(find_line(clr, &code, &method, address, position)));
    position->parameters = signature ? signature->parameters : NULL;
    // The runtime frees the code of a method only when it unloads that method.
    return clr_cache_put(&clr->frame_sources, address,
                         ALLOCATED(arena_copy(&clr->arena, position, 1, sizeof(*position))),
                         !signature || signature->is_passing);
}

struct error *clr_frame_sources(void *instance, const struct physical_frame *frame,
                                struct source_chain *chain)
{
    struct coreclr *clr = instance;
    uint64_t address = frame->address - frame->is_return_address;
    const struct source_position *known = clr_cache_get(&clr->frame_sources, address);
    chain->positions[0] = known ? *known : (struct source_position){0};
    if (!known)
        TRY(describe(clr, address, chain->positions));
    chain->count = chain->positions[0].method ? 1 : 0;
    return NULL;
}
