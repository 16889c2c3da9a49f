#include "runtimes/hotspot/objects/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_MIRROR_DOMAIN_OFFSET)] = SYMBOL("java_lang_Class::_protection_domain_offset"),

    [LAYOUT_PLACE(JVM_CLASS_INNERMOST)] = ROW(LAYOUT_OFFSET, "ObjArrayKlass::_bottom_klass"),
    [LAYOUT_PLACE(JVM_CLASS_SECONDARY_SUPERS)] = ROW(LAYOUT_OFFSET, "Klass::_secondary_supers"),
    [LAYOUT_PLACE(JVM_CLASS_ARRAY_DATA)] = ROW(LAYOUT_OFFSET, "Array<Klass*>::_data[0]"),

    [LAYOUT_PLACE(JVM_LOADER_METASPACE)] =
        TABLE("ClassLoaderData::_metaspace", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_LOADER_MAIN_ARENA)] =
        TABLE("ClassLoaderMetaspace::_non_class_space_arena", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_LOADER_CLASS_ARENA)] =
        TABLE("ClassLoaderMetaspace::_class_space_arena", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_ARENA_CHUNKS)] = TABLE("MetaspaceArena::_chunks", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_METACHUNK_USED)] = TABLE("Metachunk::_used_words", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_METACHUNK_COMMITTED)] =
        TABLE("Metachunk::_committed_words", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_METACHUNK_NEXT)] = TABLE("Metachunk::_next", ARM64_TOO, {17, 0x30}),
    [LAYOUT_PLACE(JVM_MANAGER_USED)] = OLD_ONLY("SpaceManager::_used_words"),
};

const struct layout_section jvm_objects_rows = {specs, ARRAY_SIZE(specs)};
