// An agent that has the JVM sample allocations, as profilers do, and ignores the samples.
#include <jvmti.h>

static void JNICALL ignore(jvmtiEnv *tools, JNIEnv *jni, jthread thread, jobject object,
                           jclass class, jlong size)
{
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *jvm, char *options, void *reserved)
{
    jvmtiEnv *tools;
    jvmtiCapabilities wanted = {.can_generate_sampled_object_alloc_events = 1};
    jvmtiEventCallbacks callbacks = {.SampledObjectAlloc = ignore};
    return (*jvm)->GetEnv(jvm, (void **)&tools, JVMTI_VERSION_11) ||
           (*tools)->AddCapabilities(tools, &wanted) ||
           (*tools)->SetEventCallbacks(tools, &callbacks, sizeof(callbacks)) ||
           (*tools)->SetHeapSamplingInterval(tools, 4096) ||
           (*tools)->SetEventNotificationMode(tools, JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
                                              NULL);
}
