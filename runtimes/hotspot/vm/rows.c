#include "runtimes/hotspot/vm/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_VERSION_MAJOR)] =
        ROW(LAYOUT_ADDRESS, "Abstract_VM_Version::_vm_major_version"),
    [LAYOUT_PLACE(JVM_VERSION_MINOR)] =
        ROW(LAYOUT_ADDRESS, "Abstract_VM_Version::_vm_minor_version"),
    [LAYOUT_PLACE(JVM_VERSION_SECURITY)] =
        ROW(LAYOUT_ADDRESS, "Abstract_VM_Version::_vm_security_version"),
    [LAYOUT_PLACE(JVM_FLAGS)] = ROW(LAYOUT_ADDRESS, "JVMFlag::flags"),
    [LAYOUT_PLACE(JVM_FLAG_COUNT)] = ROW(LAYOUT_ADDRESS, "JVMFlag::numFlags"),
    [LAYOUT_PLACE(JVM_FLAG_SIZE)] = ROW(LAYOUT_SIZE, "sizeof JVMFlag"),
    [LAYOUT_PLACE(JVM_FLAG_NAME)] = ROW(LAYOUT_OFFSET, "JVMFlag::_name"),
    [LAYOUT_PLACE(JVM_FLAG_TYPE)] = ROW(LAYOUT_OFFSET, "JVMFlag::_type"),
    [LAYOUT_PLACE(JVM_FLAG_ADDRESS)] = ROW(LAYOUT_OFFSET, "JVMFlag::_addr"),
    [LAYOUT_PLACE(JVM_FLAG_BITS)] = ROW(LAYOUT_OFFSET, "JVMFlag::_flags"),

    [LAYOUT_PLACE(JVM_REFERENCE_BASE)] =
        ROW(LAYOUT_ADDRESS, "CompressedOops::_base", "CompressedOops::_narrow_oop._base"),
    [LAYOUT_PLACE(JVM_REFERENCE_SHIFT)] =
        ROW(LAYOUT_ADDRESS, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"),
    [LAYOUT_PLACE(JVM_CLASS_BASE)] = ROW(LAYOUT_ADDRESS, "CompressedKlassPointers::_base",
                                         "CompressedKlassPointers::_narrow_klass._base"),
    [LAYOUT_PLACE(JVM_CLASS_SHIFT)] = ROW(LAYOUT_ADDRESS, "CompressedKlassPointers::_shift",
                                          "CompressedKlassPointers::_narrow_klass._shift"),
    [LAYOUT_PLACE(JVM_MARK_CLASS_SHIFT)] = ROW(LAYOUT_NUMBER, "markWord::klass_shift"),
    [LAYOUT_PLACE(JVM_MIRROR_SIZE_OFFSET)] =
        ROW(LAYOUT_ADDRESS, "java_lang_Class::_oop_size_offset"),
    [LAYOUT_PLACE(JVM_KNOWN_OBJECT)] =
        ROW(LAYOUT_ADDRESS, "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]"),
    [LAYOUT_PLACE(JVM_KNOWN_STRING)] =
        ROW(LAYOUT_ADDRESS, "vmClasses::_klasses[static_cast<int>(vmClassID::String_klass_knum)]"),
    [LAYOUT_PLACE(JVM_KNOWN_CLASS)] =
        ROW(LAYOUT_ADDRESS, "vmClasses::_klasses[static_cast<int>(vmClassID::Class_klass_knum)]"),

    [LAYOUT_PLACE(JVM_THREAD_LIST)] = ROW(LAYOUT_ADDRESS, "ThreadsSMRSupport::_java_thread_list"),
    [LAYOUT_PLACE(JVM_LIST_LENGTH)] = ROW(LAYOUT_OFFSET, "ThreadsList::_length"),
    [LAYOUT_PLACE(JVM_LIST_THREADS)] = ROW(LAYOUT_OFFSET, "ThreadsList::_threads"),
    [LAYOUT_PLACE(JVM_THREAD_NEXT)] = ROW(LAYOUT_OFFSET, "JavaThread::_next"),

    [LAYOUT_PLACE(JVM_LOADERS)] = ROW(LAYOUT_ADDRESS, "ClassLoaderDataGraph::_head"),
    [LAYOUT_PLACE(JVM_LOADER_NEXT)] = ROW(LAYOUT_OFFSET, "ClassLoaderData::_next"),
    [LAYOUT_PLACE(JVM_LOADER_CLASSES)] = ROW(LAYOUT_OFFSET, "ClassLoaderData::_klasses"),
    [LAYOUT_PLACE(JVM_CLASS_NEXT)] = ROW(LAYOUT_OFFSET, "Klass::_next_link"),
    [LAYOUT_PLACE(JVM_CLASS_NAME)] = ROW(LAYOUT_OFFSET, "Klass::_name"),
    [LAYOUT_PLACE(JVM_CLASS_LAYOUT)] = ROW(LAYOUT_OFFSET, "Klass::_layout_helper"),
    [LAYOUT_PLACE(JVM_CLASS_ROOT)] = ROW(LAYOUT_OFFSET, "Klass::_primary_supers[0]"),
    [LAYOUT_PLACE(JVM_CLASS_MIRROR)] = ROW(LAYOUT_OFFSET, "Klass::_java_mirror"),
    [LAYOUT_PLACE(JVM_CLASS_LOADER)] = ROW(LAYOUT_OFFSET, "Klass::_class_loader_data"),
    [LAYOUT_PLACE(JVM_CLASS_STATE)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_init_state"),
    [LAYOUT_PLACE(JVM_STATE_LOADED)] = ROW(LAYOUT_NUMBER, "InstanceKlass::loaded"),
    [LAYOUT_PLACE(JVM_CLASS_CONSTANTS)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_constants"),
    [LAYOUT_PLACE(JVM_CLASS_FIELDS)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_fields"),
    [LAYOUT_PLACE(JVM_CLASS_FIELD_COUNT)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_java_fields_count"),
    [LAYOUT_PLACE(JVM_CLASS_FIELD_STREAM)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_fieldinfo_stream"),
    [LAYOUT_PLACE(JVM_POOL_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ConstantPool"),
    [LAYOUT_PLACE(JVM_MIRROR_ARRAY_OFFSET)] =
        ROW(LAYOUT_ADDRESS, "java_lang_Class::_array_klass_offset"),
    [LAYOUT_PLACE(JVM_SYMBOL_LENGTH)] = ROW(LAYOUT_OFFSET, "Symbol::_length"),
    [LAYOUT_PLACE(JVM_SYMBOL_BODY)] = ROW(LAYOUT_OFFSET, "Symbol::_body"),

    [LAYOUT_PLACE(JVM_THREAD_SYSTEM)] =
        ROW(LAYOUT_OFFSET, "Thread::_osthread", "JavaThread::_osthread"),
    [LAYOUT_PLACE(JVM_SYSTEM_THREAD_ID)] = ROW(LAYOUT_OFFSET, "OSThread::_thread_id"),
    [LAYOUT_PLACE(JVM_THREAD_OBJECT)] = ROW(LAYOUT_OFFSET, "JavaThread::_threadObj"),
    [LAYOUT_PLACE(JVM_LOADER_OBJECT)] = ROW(LAYOUT_OFFSET, "ClassLoaderData::_class_loader"),
    [LAYOUT_PLACE(JVM_LOADER_IS_HIDDEN)] =
        ROW(LAYOUT_OFFSET, "ClassLoaderData::_has_class_mirror_holder"),

    [LAYOUT_PLACE(JVM_CLASS_METHODS)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_methods"),
    [LAYOUT_PLACE(JVM_METADATA_ARRAY_LENGTH)] = ROW(LAYOUT_OFFSET, "Array<Klass*>::_length"),
    [LAYOUT_PLACE(JVM_METHOD_ARRAY_DATA)] = ROW(LAYOUT_OFFSET, "Array<Method*>::_data"),

    [LAYOUT_PLACE(JVM_METHOD_CONSTANT)] = ROW(LAYOUT_OFFSET, "Method::_constMethod"),
    [LAYOUT_PLACE(JVM_CONSTANT_SIZE)] = ROW(LAYOUT_SIZE, "sizeof ConstMethod"),
    [LAYOUT_PLACE(JVM_CONSTANT_POOL)] = ROW(LAYOUT_OFFSET, "ConstMethod::_constants"),
    [LAYOUT_PLACE(JVM_CONSTANT_FLAGS)] =
        ROW(LAYOUT_OFFSET, "ConstMethod::_flags._flags", "ConstMethod::_flags"),
    [LAYOUT_PLACE(JVM_CONSTANT_CODE_SIZE)] = ROW(LAYOUT_OFFSET, "ConstMethod::_code_size"),
    [LAYOUT_PLACE(JVM_CONSTANT_NAME)] = ROW(LAYOUT_OFFSET, "ConstMethod::_name_index"),
    [LAYOUT_PLACE(JVM_POOL_HOLDER)] = ROW(LAYOUT_OFFSET, "ConstantPool::_pool_holder"),
    [LAYOUT_PLACE(JVM_POOL_SOURCE_FILE)] =
        ROW(LAYOUT_OFFSET, "ConstantPool::_source_file_name_index"),
    [LAYOUT_PLACE(JVM_CLASS_SOURCE_FILE)] =
        ROW(LAYOUT_OFFSET, "InstanceKlass::_source_file_name_index"),

    [LAYOUT_PLACE(JVM_THREAD_MOUNTED)] = ROW(LAYOUT_OFFSET, "JavaThread::_vthread"),

    [LAYOUT_PLACE(JVM_THREAD_ANCHOR)] = ROW(LAYOUT_OFFSET, "JavaThread::_anchor"),
    [LAYOUT_PLACE(JVM_ANCHOR_STACK)] = ROW(LAYOUT_OFFSET, "JavaFrameAnchor::_last_Java_sp"),
    [LAYOUT_PLACE(JVM_ANCHOR_CODE)] = ROW(LAYOUT_OFFSET, "JavaFrameAnchor::_last_Java_pc"),
    [LAYOUT_PLACE(JVM_ANCHOR_FRAME)] = ROW(LAYOUT_OFFSET, "JavaFrameAnchor::_last_Java_fp"),

    [LAYOUT_PLACE(JVM_COUNTERS)] = ROW(LAYOUT_ADDRESS, "PerfMemory::_prologue"),
    [LAYOUT_PLACE(JVM_COUNTERS_FIRST)] = ROW(LAYOUT_OFFSET, "PerfDataPrologue::entry_offset"),
    [LAYOUT_PLACE(JVM_COUNTERS_COUNT)] = ROW(LAYOUT_OFFSET, "PerfDataPrologue::num_entries"),
    [LAYOUT_PLACE(JVM_COUNTER_LENGTH)] = ROW(LAYOUT_OFFSET, "PerfDataEntry::entry_length"),
    [LAYOUT_PLACE(JVM_COUNTER_NAME)] = ROW(LAYOUT_OFFSET, "PerfDataEntry::name_offset"),
    [LAYOUT_PLACE(JVM_COUNTER_DATA)] = ROW(LAYOUT_OFFSET, "PerfDataEntry::data_offset"),
};

const struct layout_section jvm_vm_rows = {specs, ARRAY_SIZE(specs)};
