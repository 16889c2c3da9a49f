// For LD_PRELOAD. It gives threads the stacks that glibc makes from 2.42 on: the guard is installed
// inside the mapping, which the kernel then joins to its neighbours.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    INSTALL_GUARD = 102 // MADV_GUARD_INSTALL
};

int pthread_create(pthread_t *thread, const pthread_attr_t *given, void *(*start)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    pthread_attr_t attributes;
    size_t size;
    size_t guard;
    if (given)
        attributes = *given;
    else
        pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_getguardsize(&attributes, &guard);
    if (guard) {
        char *memory = mmap(NULL, guard + size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED || madvise(memory, guard, INSTALL_GUARD) != 0)
            abort();
        pthread_attr_setstack(&attributes, memory + guard, size);
    }
    return create(thread, &attributes, start, argument);
}
