// The tests lend musl what was built for glibc: libstdc++, libgcc_s and Native AOT's runtime. This
// file has what those need and musl lacks.
#define _GNU_SOURCE
#include <link.h>
#include <locale.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

char __libc_single_threaded;
unsigned __cpu_model[4];

int __cpu_indicator_init(void)
{
    return 0;
}

// The destructors of a thread's variables are not run.
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library)
{
    (void)destructor, (void)object, (void)library;
    return 0;
}

cpu_set_t *__sched_cpualloc(size_t count)
{
    return CPU_ALLOC(count);
}

void __sched_cpufree(cpu_set_t *set)
{
    CPU_FREE(set);
}

unsigned arc4random(void)
{
    return (unsigned)random();
}

size_t __strftime_l(char *text, size_t size, const char *format, const struct tm *time,
                    locale_t locale)
{
    return strftime_l(text, size, format, time, locale);
}

// This is the start of glibc's struct dl_find_object, in which `start` passes the address in.
struct found_object {
    unsigned long flags;
    char *start;
    char *end;
    void *link_map;
    void *frame_index;
};

static int consider(struct dl_phdr_info *module, size_t size, void *context)
{
    struct found_object *found = context;
    int is_home = 0;
    (void)size;
    found->frame_index = NULL;
    for (const ElfW(Phdr) *each = module->dlpi_phdr; each < module->dlpi_phdr + module->dlpi_phnum;
         each++) {
        char *start = (char *)(module->dlpi_addr + each->p_vaddr);
        if (each->p_type == PT_GNU_EH_FRAME)
            found->frame_index = start;
        if (each->p_type == PT_LOAD && (size_t)(found->start - start) < each->p_memsz)
            is_home = 1;
    }
    return is_home;
}

int _dl_find_object(void *address, struct found_object *found)
{
    *found = (struct found_object){.start = address};
    return dl_iterate_phdr(consider, found) ? 0 : -1;
}
