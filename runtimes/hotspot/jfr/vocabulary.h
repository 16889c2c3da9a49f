// These are the classes and the fields that mean something to coredig. A recording numbers and
// orders its own as it likes, so they are known by their names alone.
#pragma once

#include "core/plugin.h"

// The second column is a pattern for the class's name.
#define JFR_ROLES(ROLE)                                                                            \
    ROLE(CLASS, "java.lang.Class")                                                                 \
    ROLE(THREAD, "java.lang.Thread")                                                               \
    ROLE(METHOD, "jdk.types.Method")                                                               \
    ROLE(LOADER, "jdk.types.ClassLoader")                                                          \
    ROLE(STACK, "jdk.types.StackTrace")                                                            \
    ROLE(REFERRER, "jdk.types.Reference")                                                          \
    ROLE(PROFILER_LOG, "profiler.Log")                                                             \
    ROLE(SETTING, "jdk.ActiveSetting")                                                             \
    ROLE(DATA_LOSS, "jdk.DataLoss")                                                                \
    ROLE(JVM, "jdk.JVMInformation")                                                                \
    ROLE(SYSTEM, "jdk.OSInformation")                                                              \
    ROLE(FLAG, "jdk.*Flag")                                                                        \
    ROLE(PROCESSORS, "jdk.CPUInformation")                                                         \
    ROLE(MEMORY, "jdk.PhysicalMemory")                                                             \
    ROLE(CONTAINER, "jdk.ContainerConfiguration")                                                  \
    ROLE(COLLECTORS, "jdk.GCConfiguration")                                                        \
    ROLE(HEAP_LIMITS, "jdk.GCHeapConfiguration")                                                   \
    ROLE(EXECUTION_SAMPLE, "jdk.ExecutionSample")                                                  \
    ROLE(CPU_TIME_SAMPLE, "jdk.CPUTimeSample")                                                     \
    ROLE(CPU_TIME_LOST, "jdk.CPUTimeSamplesLost")                                                  \
    ROLE(WALL_SAMPLE, "profiler.WallClockSample")                                                  \
    ROLE(ALLOCATION_SAMPLE, "jdk.ObjectAllocationSample")                                          \
    ROLE(NEW_BUFFER, "jdk.ObjectAllocationInNewTLAB")                                              \
    ROLE(BESIDE_BUFFER, "jdk.ObjectAllocationOutsideTLAB")                                         \
    ROLE(THREAD_ALLOCATED, "jdk.ThreadAllocationStatistics")                                       \
    ROLE(OLD_OBJECT, "jdk.OldObjectSample")                                                        \
    ROLE(LIVE_OBJECT, "profiler.LiveObject")                                                       \
    ROLE(MONITOR_ENTER, "jdk.JavaMonitorEnter")                                                    \
    ROLE(MONITOR_WAIT, "jdk.JavaMonitorWait")                                                      \
    ROLE(PARK, "jdk.ThreadPark")                                                                   \
    ROLE(SLEEP, "jdk.ThreadSleep")                                                                 \
    ROLE(NATIVE_LOCK, "profiler.NativeLock")                                                       \
    ROLE(ALLOCATION_STALL, "jdk.ZAllocationStall")                                                 \
    ROLE(FILE_READ, "jdk.FileRead")                                                                \
    ROLE(FILE_WRITE, "jdk.FileWrite")                                                              \
    ROLE(FILE_FORCE, "jdk.FileForce")                                                              \
    ROLE(SOCKET_READ, "jdk.SocketRead")                                                            \
    ROLE(SOCKET_WRITE, "jdk.SocketWrite")                                                          \
    ROLE(COLLECTION, "jdk.GarbageCollection")                                                      \
    ROLE(G1_COLLECTION, "jdk.G1GarbageCollection")                                                 \
    ROLE(HEAP_SUMMARY, "jdk.GCHeapSummary")                                                        \
    ROLE(G1_SUMMARY, "jdk.G1HeapSummary")                                                          \
    ROLE(PARALLEL_SUMMARY, "jdk.PSHeapSummary")                                                    \
    ROLE(COLLECTOR_PAUSE, "jdk.GCPhasePause")                                                      \
    ROLE(SAFEPOINT_BEGIN, "jdk.SafepointBegin")                                                    \
    ROLE(SAFEPOINT_END, "jdk.SafepointEnd")                                                        \
    ROLE(OPERATION, "jdk.ExecuteVMOperation")                                                      \
    ROLE(EXCEPTION, "jdk.JavaExceptionThrow")                                                      \
    ROLE(ERROR, "jdk.JavaErrorThrow")                                                              \
    ROLE(CLASS_LOAD, "jdk.ClassLoad")                                                              \
    ROLE(CODE_CACHE_FULL, "jdk.CodeCacheFull")                                                     \
    ROLE(CPU_LOAD, "jdk.CPULoad")                                                                  \
    ROLE(HEAP_USAGE, "jdk.GCHeapMemoryUsage")                                                      \
    ROLE(EXCEPTION_COUNT, "jdk.ExceptionStatistics")                                               \
    ROLE(THREAD_COUNT, "jdk.JavaThreadStatistics")                                                 \
    ROLE(RESIDENT, "jdk.ResidentSetSize")

#define JFR_ROLE_CONSTANT(NAME, PATTERN) ROLE_##NAME,

enum jfr_role {
    ROLE_OTHER,
    JFR_ROLES(JFR_ROLE_CONSTANT) ROLE_COUNT
};

// A set of roles has a bit for each.
#define ROLE_BIT(role) (UINT64_C(1) << (role))
#define ROLES(NAME) ROLE_BIT(ROLE_##NAME)
_Static_assert(ROLE_COUNT <= 64, "a set of roles is one word");

// A member is a field of any class that has this name.
// clang-format off
#define JFR_MEMBERS(M)                                                                             \
    M(startTime) M(duration) M(eventThread) M(sampledThread) M(stackTrace) M(thread) M(id) M(name) \
    M(value) M(type) M(origin) M(state) M(amount) M(size) M(used) M(osName) M(osThreadId)          \
    M(javaName) M(javaThreadId) M(virtual) M(group) M(descriptor) M(method) M(lineNumber)          \
    M(frames) M(truncated) M(object) M(referrer) M(field) M(array) M(index) M(skip) M(jvmVersion)  \
    M(jvmArguments) M(javaArguments) M(jvmStartTime) M(pid) M(hwThreads) M(totalSize)              \
    M(memoryLimit) M(effectiveCpuCount) M(youngCollector) M(oldCollector) M(maxSize)               \
    M(samplingPeriod) M(lostSamples) M(samples) M(timeSpan) M(objectClass) M(weight) M(tlabSize)   \
    M(allocationSize) M(allocated) M(allocationTime) M(objectSize) M(lastKnownHeapUsage)           \
    M(monitorClass) M(parkedClass) M(path) M(host) M(address) M(port) M(bytesRead)                 \
    M(bytesWritten) M(gcId) M(cause) M(sumOfPauses) M(when) M(heapUsed) M(edenUsedSize)            \
    M(survivorUsedSize) M(edenSpace) M(fromSpace) M(safepointId) M(safepoint) M(operation)         \
    M(message) M(thrownClass) M(loadedClass) M(definingClassLoader) M(codeBlobType) M(jvmUser)     \
    M(jvmSystem) M(throwables) M(activeCount) M(previousOwner) M(heapSpace) M(committedSize)      \
    M(committed) M(osVersion)
// clang-format on

#define JFR_MEMBER_CONSTANT(NAME) M_##NAME,

enum jfr_member {
    M_OTHER,
    JFR_MEMBERS(JFR_MEMBER_CONSTANT) MEMBER_COUNT
};
