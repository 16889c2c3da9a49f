#include "runtimes/dotnet/recording/known_events.h"

#include "runtimes/dotnet/eventpipe/counter_events.h"

// A field is NAME:KIND and a blank. After the kind, "[N]" makes it an array whose length is in the
// field of that index. "|N" precedes the fields that version N added. The versions that only .NET
// Framework wrote are not here, and neither are the arrays of records that end some events.
#define CLR "ClrInstanceID:h "
#define BULK "Index:u Count:u " CLR
#define SAMPLED_OBJECT "Address:p TypeID:p ObjectCountForTypeSample:u TotalSizeForTypeSample:z " CLR
#define WORKERS "ActiveWorkerThreadCount:u RetiredWorkerThreadCount:u " CLR
#define THREAD "ManagedThreadID:p AppDomainID:p Flags:u ManagedThreadIndex:u OSThreadID:u " CLR
#define INTEROP                                                                                    \
    "ManagedInteropMethodToken:u ManagedInteropMethodNamespace:s "                                 \
    "ManagedInteropMethodName:s ManagedInteropMethodSignature:s "
#define CODE                                                                                       \
    "MethodID:p ModuleID:p MethodStartAddress:p MethodSize:u MethodToken:u "                       \
    "MethodFlags:u "
#define METHOD_NAME "MethodNamespace:s MethodName:s MethodSignature:s "
#define METHOD CODE CLR "|2 ReJITID:q "
#define NAMED_METHOD CODE METHOD_NAME CLR "|2 ReJITID:q "
#define IL_MAP                                                                                     \
    "MethodID:p ReJITID:q MethodExtent:b CountOfMapEntries:h ILOffsets:i[3] "                      \
    "NativeOffsets:u[3] " CLR
#define COMPILED                                                                                   \
    "MethodBeingCompiledNamespace:s MethodBeingCompiledName:s "                                    \
    "MethodBeingCompiledNameSignature:s "
#define INLINED                                                                                    \
    "InlinerNamespace:s InlinerName:s InlinerNameSignature:s InlineeNamespace:s "                  \
    "InlineeName:s InlineeNameSignature:s "
#define TAIL_CALL                                                                                  \
    "CallerNamespace:s CallerName:s CallerNameSignature:s CalleeNamespace:s "                      \
    "CalleeName:s CalleeNameSignature:s TailPrefix:? "
#define HANDLER "EntryEIP:p MethodID:p MethodName:s " CLR
#define MODULE_FILES "ModuleFlags:u Reserved1:u ModuleILPath:s ModuleNativePath:s " CLR
#define DOMAIN_MODULE "ModuleID:p AssemblyID:p AppDomainID:p " MODULE_FILES
#define MODULE                                                                                     \
    "ModuleID:p AssemblyID:p " MODULE_FILES                                                        \
    "|2 ManagedPdbSignature:g ManagedPdbAge:u ManagedPdbBuildPath:s "                              \
    "NativePdbSignature:g NativePdbAge:u NativePdbBuildPath:s "
#define ASSEMBLY                                                                                   \
    "AssemblyID:p AppDomainID:p BindingID:p AssemblyFlags:u "                                      \
    "FullyQualifiedAssemblyName:s " CLR
#define DOMAIN "AppDomainID:p AppDomainFlags:u AppDomainName:s AppDomainIndex:u " CLR
#define ASSEMBLY_REQUEST                                                                           \
    CLR "AssemblyName:s AssemblyPath:s RequestingAssembly:s AssemblyLoadContext:s "                \
        "RequestingAssemblyLoadContext:s "
#define ASSEMBLY_RESULT "ResultAssemblyName:s ResultAssemblyPath:s "
#define CHECKPOINT CLR "Name:s Timestamp:l "
#define RUNTIME                                                                                    \
    CLR "Sku:h BclMajorVersion:h BclMinorVersion:h BclBuildNumber:h BclQfeNumber:h "               \
        "VMMajorVersion:h VMMinorVersion:h VMBuildNumber:h VMQfeNumber:h StartupFlags:u "          \
        "StartupMode:b CommandLine:s ComObjectGuid:g RuntimeDllPath:s "

static const struct row {
    unsigned known;
    const char *name;
    const char *fields;
} rows[] = {
    {1, "GC/Start", "Count:u Depth:u Reason:u Type:u " CLR "|2 ClientSequenceNumber:q "},
    {2, "GC/Stop", "Count:u Depth:u " CLR},
    {3, "GC/RestartEEStop", CLR},
    {4, "GC/HeapStats",
     "GenerationSize0:z TotalPromotedSize0:z GenerationSize1:z TotalPromotedSize1:z "
     "GenerationSize2:z TotalPromotedSize2:z GenerationSize3:z TotalPromotedSize3:z "
     "FinalizationPromotedSize:z FinalizationPromotedCount:q PinnedObjectCount:u "
     "SinkBlockCount:u GCHandleCount:u " CLR "|2 GenerationSize4:z TotalPromotedSize4:z "},
    {5, "GC/CreateSegment", "Address:p Size:z Type:u " CLR},
    {6, "GC/FreeSegment", "Address:p " CLR},
    {7, "GC/RestartEEStart", CLR},
    {8, "GC/SuspendEEStop", CLR},
    {9, "GC/SuspendEEStart", "Reason:u Count:i " CLR},
    {10, "GC/AllocationTick",
     "AllocationAmount:u AllocationKind:u " CLR
     "|2 AllocationAmount64:z TypeID:p TypeName:s HeapIndex:u |3 Address:p |4 "
     "ObjectSize:z "},
    {11, "GC/CreateConcurrentThread", CLR},
    {12, "GC/TerminateConcurrentThread", CLR},
    {13, "GC/FinalizersStop", "Count:u " CLR},
    {14, "GC/FinalizersStart", CLR},
    {15, "Type/BulkType", "Count:u " CLR},
    {16, "GC/BulkRootEdge", BULK},
    {17, "GC/BulkRootConditionalWeakTableElementEdge", BULK},
    {18, "GC/BulkNode", BULK},
    {19, "GC/BulkEdge", BULK},
    {20, "GC/SampledObjectAllocation", SAMPLED_OBJECT},
    {21, "GC/BulkSurvivingObjectRanges", BULK},
    {22, "GC/BulkMovedObjectRanges", BULK},
    {23, "GC/GenerationRange",
     "Generation:b RangeStart:p RangeUsedLength:z RangeReservedLength:z " CLR},
    {29, "GC/FinalizeObject", "TypeID:p ObjectID:p " CLR},
    {30, "GC/SetGCHandle", "HandleID:p ObjectID:p Kind:u Generation:u AppDomainID:p " CLR},
    {31, "GC/DestoryGCHandle", "HandleID:p " CLR},
    {32, "GC/SampledObjectAllocation", SAMPLED_OBJECT},
    {33, "GC/PinObjectAtGCTime", "HandleID:p ObjectID:p ObjectSize:z TypeName:s " CLR},
    {35, "GC/Triggered", "Reason:u " CLR},
    {38, "GC/BulkRootStaticVar", "Count:u AppDomainID:p " CLR},
    {39, "GC/DynamicTraceEvent", "Name:s DataSize:u Data:b[1] " CLR},
    {50, "ThreadPoolWorkerThread/Start", WORKERS},
    {51, "ThreadPoolWorkerThread/Stop", WORKERS},
    {54, "ThreadPoolWorkerThreadAdjustment/Sample", "Throughput:d " CLR},
    {55, "ThreadPoolWorkerThreadAdjustment/Adjustment",
     "AverageThroughput:d NewWorkerThreadCount:u Reason:u " CLR},
    {56, "ThreadPoolWorkerThreadAdjustment/Stats",
     "Duration:d Throughput:d ThreadWave:d ThroughputWave:d ThroughputErrorEstimate:d "
     "AverageThroughputErrorEstimate:d ThroughputRatio:d Confidence:d "
     "NewControlSetting:d NewThreadWaveMagnitude:h " CLR},
    {57, "ThreadPoolWorkerThread/Wait", WORKERS},
    {58, "YieldProcessorMeasurement", CLR "NsPerYield:d EstablishedNsPerYield:d "},
    {59, "ThreadPoolMinMaxThreads",
     "MinWorkerThreads:h MaxWorkerThreads:h MinIOCompletionThreads:h "
     "MaxIOCompletionThreads:h " CLR},
    {60, "ThreadPoolWorkingThreadCount/Start", "Count:u " CLR},
    {61, "ThreadPool/Enqueue", "WorkID:p " CLR},
    {62, "ThreadPool/Dequeue", "WorkID:p " CLR},
    {63, "ThreadPool/IOEnqueue", "NativeOverlapped:p Overlapped:p MultiDequeues:? " CLR},
    {64, "ThreadPool/IODequeue", "NativeOverlapped:p Overlapped:p " CLR},
    {65, "ThreadPool/IOPack", "NativeOverlapped:p Overlapped:p " CLR},
    {70, "Thread/Creating", "ID:p " CLR},
    {71, "Thread/Running", "ID:p " CLR},
    {72, "Method/MethodDetails",
     "MethodID:p TypeID:p MethodToken:u TypeParameterCount:u LoaderModuleID:p "
     "TypeParameters:p[3] "},
    {73, "TypeLoad/Start", "TypeLoadStartID:u " CLR},
    {74, "TypeLoad/Stop", "TypeLoadStartID:u " CLR "LoadLevel:h TypeID:p TypeName:s "},
    {80, "Exception/Start",
     "ExceptionType:s ExceptionMessage:s ExceptionEIP:p ExceptionHRESULT:i "
     "ExceptionFlags:h " CLR},
    {81, "Contention/Start",
     "ContentionFlags:b " CLR "|2 LockID:p AssociatedObjectID:p LockOwnerThreadID:q "},
    {83, "AppDomainResourceManagement/MemAllocated", "AppDomainID:p Allocated:z " CLR},
    {84, "AppDomainResourceManagement/MemSurvived",
     "AppDomainID:p Survived:z ProcessSurvived:z " CLR},
    {85, "AppDomainResourceManagement/ThreadCreated", THREAD},
    {86, "AppDomainResourceManagement/ThreadTerminated", "ManagedThreadID:p AppDomainID:p " CLR},
    {87, "AppDomainResourceManagement/DomainEnter", "ManagedThreadID:p AppDomainID:p " CLR},
    {88, "ILStub/StubGenerated",
     CLR "ModuleID:p StubMethodID:p StubFlags:u " INTEROP
         "NativeMethodSignature:s StubMethodSignature:s StubMethodILCode:s "},
    {89, "ILStub/StubCacheHit", CLR "ModuleID:p StubMethodID:p " INTEROP},
    {90, "Contention/LockCreated", "LockID:p AssociatedObjectID:p " CLR},
    {91, "Contention/Stop", "ContentionFlags:b " CLR "|1 DurationNs:d "},
    {141, "Method/Load", METHOD},
    {142, "Method/Unload", METHOD},
    {143, "Method/LoadVerbose", NAMED_METHOD},
    {144, "Method/UnloadVerbose", NAMED_METHOD},
    {145, "Method/JittingStarted",
     "MethodID:p ModuleID:p MethodToken:u MethodILSize:u " METHOD_NAME CLR},
    {146, "Method/MemoryAllocatedForJitCode",
     "MethodID:p ModuleID:p JitHotCodeRequestSize:z JitRODataRequestSize:z "
     "AllocatedSizeForJitCode:z JitAllocFlag:u " CLR},
    {151, "Loader/DomainModuleLoad", DOMAIN_MODULE},
    {152, "Loader/ModuleLoad", MODULE},
    {153, "Loader/ModuleUnload", MODULE},
    {154, "Loader/AssemblyLoad", ASSEMBLY},
    {155, "Loader/AssemblyUnload", ASSEMBLY},
    {156, "Loader/AppDomainLoad", DOMAIN},
    {157, "Loader/AppDomainUnload", DOMAIN},
    {159, "Method/R2RGetEntryPoint", "MethodID:p " METHOD_NAME "EntryPoint:p " CLR},
    {160, "Method/R2RGetEntryPointStart", "MethodID:p " CLR},
    {185, "Method/InliningSucceeded", COMPILED INLINED CLR},
    {187, "Runtime/Start", RUNTIME},
    {188, "Method/TailCallSucceeded", COMPILED TAIL_CALL "TailCallType:u " CLR},
    {190, "Method/ILToNativeMap", IL_MAP},
    {191, "Method/TailCallFailed", COMPILED TAIL_CALL "FailReason:s " CLR},
    {192, "Method/InliningFailed", COMPILED INLINED "FailAlways:? FailReason:s " CLR},
    {200, "GC/IncreaseMemoryPressure", "BytesAllocated:z " CLR},
    {201, "GC/DecreaseMemoryPressure", "BytesFreed:z " CLR},
    {202, "GC/MarkWithType", "HeapNum:u " CLR "Type:u Promoted:z "},
    {203, "GC/Join", "Heap:i JoinTime:u JoinType:u " CLR "|2 ID:i "},
    {204, "GC/PerHeapHistory",
     CLR "FreeListAllocated:z FreeListRejected:z EndOfSegAllocated:z CondemnedAllocated:z "
         "PinnedAllocated:z PinnedAllocatedAdvance:z RunningFreeListEfficiency:u "
         "CondemnReasons0:u CondemnReasons1:u CompactMechanismBits:u ExpandMechanismBits:u "
         "HeapIndex:u ExtraGen0Commit:z Count:u "},
    {205, "GC/GlobalHeapHistory",
     "FinalYoungestDesired:z NumHeaps:i CondemnedGeneration:u Gen0ReductionCount:u "
     "Reason:u GlobalMechanisms:u " CLR
     "|2 PauseMode:u MemoryPressure:u |3 CondemnReasons0:u CondemnReasons1:u |4 "
     "Count:u "},
    {206, "GC/GenAwareBegin", "Count:u " CLR},
    {207, "GC/GenAwareEnd", "Count:u " CLR},
    {208, "GC/LOHCompact", CLR "Count:h "},
    {209, "GC/FitBucketInfo", CLR "BucketKind:h TotalSize:z Count:h "},
    {250, "ExceptionCatch/Start", HANDLER},
    {251, "ExceptionCatch/Stop", ""},
    {252, "ExceptionFinally/Start", HANDLER},
    {253, "ExceptionFinally/Stop", ""},
    {254, "ExceptionFilter/Start", HANDLER},
    {255, "ExceptionFilter/Stop", ""},
    {256, "Exception/Stop", ""},
    {280, "TieredCompilation/Settings", CLR "Flags:u "},
    {281, "TieredCompilation/Pause", CLR},
    {282, "TieredCompilation/Resume", CLR "NewMethodCount:u "},
    {283, "TieredCompilation/BackgroundJitStart", CLR "PendingMethodCount:u "},
    {284, "TieredCompilation/BackgroundJitStop", CLR "PendingMethodCount:u JittedMethodCount:u "},
    {290, "AssemblyLoader/Start", ASSEMBLY_REQUEST},
    {291, "AssemblyLoader/Stop", ASSEMBLY_REQUEST "Success:? " ASSEMBLY_RESULT "Cached:? "},
    {292, "AssemblyLoader/ResolutionAttempted",
     CLR "AssemblyName:s Stage:h AssemblyLoadContext:s Result:h " ASSEMBLY_RESULT
         "ErrorMessage:s "},
    {293, "AssemblyLoader/AssemblyLoadContextResolvingHandlerInvoked",
     CLR "AssemblyName:s HandlerName:s AssemblyLoadContext:s " ASSEMBLY_RESULT},
    {294, "AssemblyLoader/AppDomainAssemblyResolveHandlerInvoked",
     CLR "AssemblyName:s HandlerName:s " ASSEMBLY_RESULT},
    {295, "AssemblyLoader/AssemblyLoadFromResolveHandlerInvoked",
     CLR "AssemblyName:s IsTrackedLoad:? RequestingAssemblyPath:s "
         "ComputedRequestedAssemblyPath:s "},
    {296, "AssemblyLoader/KnownPathProbed", CLR "FilePath:s Source:h Result:i "},
    {299, "Profiler/Message", CLR "Message:s "},
    {300, "ExecutionCheckpoint/ExecutionCheckpoint", CHECKPOINT},
    {301, "WaitHandleWait/Start", "WaitSource:b AssociatedObjectID:p " CLR},
    {302, "WaitHandleWait/Stop", CLR},
    {303, "AllocationSampling",
     "AllocationKind:u " CLR "TypeID:p TypeName:s Address:p ObjectSize:z SampledByteOffset:z "},
    {RUNDOWN_EVENTS + 10, "GC/SettingsRundown",
     "HardLimit:z LOHThreshold:z PhysicalMemoryConfig:z Gen0MinBudgetConfig:z "
     "Gen0MaxBudgetConfig:z HighMemPercentConfig:u BitSettings:u " CLR},
    {RUNDOWN_EVENTS + 141, "Method/DCStart", METHOD},
    {RUNDOWN_EVENTS + 142, "Method/DCStop", METHOD},
    {RUNDOWN_EVENTS + 143, "Method/DCStartVerbose", NAMED_METHOD},
    {RUNDOWN_EVENTS + 144, "Method/DCStopVerbose", NAMED_METHOD},
    {RUNDOWN_EVENTS + 145, "Method/DCStartComplete", CLR},
    {RUNDOWN_EVENTS + 146, "Method/DCStopComplete", CLR},
    {RUNDOWN_EVENTS + 147, "Method/DCStartInit", CLR},
    {RUNDOWN_EVENTS + 148, "Method/DCStopInit", CLR},
    {RUNDOWN_EVENTS + 149, "Method/ILToNativeMapDCStart", IL_MAP},
    {RUNDOWN_EVENTS + 150, "Method/ILToNativeMapDCStop", IL_MAP},
    {RUNDOWN_EVENTS + 151, "Loader/DomainModuleDCStart", DOMAIN_MODULE},
    {RUNDOWN_EVENTS + 152, "Loader/DomainModuleDCStop", DOMAIN_MODULE},
    {RUNDOWN_EVENTS + 153, "Loader/ModuleDCStart", MODULE},
    {RUNDOWN_EVENTS + 154, "Loader/ModuleDCStop", MODULE},
    {RUNDOWN_EVENTS + 155, "Loader/AssemblyDCStart", ASSEMBLY},
    {RUNDOWN_EVENTS + 156, "Loader/AssemblyDCStop", ASSEMBLY},
    {RUNDOWN_EVENTS + 157, "Loader/AppDomainDCStart", DOMAIN},
    {RUNDOWN_EVENTS + 158, "Loader/AppDomainDCStop", DOMAIN},
    {RUNDOWN_EVENTS + 159, "Loader/ThreadDCStop", THREAD},
    {RUNDOWN_EVENTS + 187, "Runtime/Start", RUNTIME},
    {RUNDOWN_EVENTS + 280, "TieredCompilationRundown/SettingsDCStart", CLR "Flags:u "},
    {RUNDOWN_EVENTS + 300, "ExecutionCheckpointRundown/ExecutionCheckpointDCEnd", CHECKPOINT},
    {EVENT_SAMPLE, "Thread/Sample", "Type:u "},
};

static const enum field_code kinds[] = {
    ['?'] = FIELD_BOOL, ['b'] = FIELD_U8,     ['h'] = FIELD_U16,     ['i'] = FIELD_I32,
    ['u'] = FIELD_U32,  ['l'] = FIELD_I64,    ['q'] = FIELD_U64,     ['d'] = FIELD_DOUBLE,
    ['g'] = FIELD_GUID, ['s'] = FIELD_STRING, ['p'] = FIELD_ADDRESS, ['z'] = FIELD_SIZE,
};

enum known_event known_event_of(const struct nettrace_type *type)
{
    const char *provider = type->provider;
    if (string_equal(provider, RUNTIME_PROVIDER) && type->id < RUNDOWN_EVENTS)
        return type->id;
    if (string_equal(provider, RUNDOWN_PROVIDER) && type->id < RUNDOWN_EVENTS)
        return RUNDOWN_EVENTS + type->id;
    if (string_equal(provider, SAMPLER_PROVIDER) && type->id == 0)
        return EVENT_SAMPLE;
    if (string_equal(provider, SESSION_PROVIDER) && string_equal(type->name, "ProcessInfo"))
        return EVENT_PROCESS;
    if (string_equal(provider, OWN_PROVIDER) && type->id < KNOWN_EVENTS - OWN_EVENTS)
        return OWN_EVENTS + type->id;
    return is_counter_event(type) ? EVENT_COUNTER : EVENT_OTHER;
}

static struct error *read_field(const char *word, struct arena *arena, struct payload_field *field)
{
    const char *kind = strchr(word, ':') + 1;
    *field = (struct payload_field){
        .name = ALLOCATED(arena_substring(arena, word, (size_t)(kind - 1 - word))),
        .code = kinds[(uint8_t)*kind]};
    if (kind[1] != '[')
        return NULL;
    field->members = ALLOCATED(arena_copy(arena, field, 1, sizeof(*field)));
    field->member_count = 1;
    field->code = FIELD_COUNTED_ARRAY;
    field->length = (uint32_t)(kind[2] - '0');
    return NULL;
}

static struct error *read_fields(const char *words, uint32_t version, struct arena *arena,
                                 struct payload_schema *schema)
{
    size_t most = 1;
    for (const char *at = words; *at; at++)
        most += *at == ':';
    struct payload_field *fields = ALLOCATED(arena_new(arena, struct payload_field, most));
    *schema = (struct payload_schema){.root = {.code = FIELD_OBJECT, .members = fields},
                                      .bytes = most * sizeof(*fields)};
    for (const char *word = words; *word; word = strchr(word, ' ') + 1) {
        if (*word != '|')
            TRY(read_field(word, arena, &fields[schema->root.member_count++]));
        else if (version < (uint32_t)(word[1] - '0'))
            break;
    }
    return payload_schema_list_columns(schema, arena);
}

struct error *known_event_describe(enum known_event known, uint32_t version, struct arena *arena,
                                   const char **name, struct payload_schema *schema)
{
    *name = NULL;
    array_each (row, rows) {
        if (row->known == known) {
            *name = row->name;
            return read_fields(row->fields, version, arena, schema);
        }
    }
    return NULL;
}
