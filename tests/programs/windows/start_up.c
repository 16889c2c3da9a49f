// Native AOT's runtime is linked against Visual C++'s static library, which only comes with Visual
// Studio. This file has the few parts of that library which the runtime needs, for the tests alone.

#include "win32.h"

typedef void initializer(void);

int _configure_wide_argv(int mode);
int *__p___argc(void);
unsigned short ***__p___wargv(void);
int _crt_atexit(initializer *function);
int wmain(int count, unsigned short **arguments);

// The compiler's checks of stacks and of indirect calls all pass. They must leave rax alone.
int _fltused;
size_t __security_cookie = 0x5eed5eed5eed;
__asm__(".text\n"
        ".globl __security_check_cookie\n"
        "__security_check_cookie: ret\n"
        "call_unchecked: jmp *%rax\n"
        ".section .rdata, \"dr\"\n"
        ".p2align 3\n"
        ".globl __guard_dispatch_icall_fptr\n"
        "__guard_dispatch_icall_fptr: .quad call_unchecked\n"
        ".text\n");

int __GSHandlerCheck(void)
{
    return 1; // This is ExceptionContinueSearch.
}

void __report_rangecheckfailure(void)
{
    abort();
}

int atexit(initializer *function)
{
    return _crt_atexit(function);
}

// These are std::nothrow and the forms of C++'s `new` and `delete`, by their decorated names.
const char no_throw __asm__("?nothrow@std@@3Unothrow_t@1@B") = 0;
#define SAME_AS(FUNCTION, NAME) __asm__(".globl \"" NAME "\"\n\"" NAME "\": jmp " FUNCTION)
SAME_AS("malloc", "??2@YAPEAX_K@Z");
SAME_AS("malloc", "??2@YAPEAX_KAEBUnothrow_t@std@@@Z");
SAME_AS("malloc", "??_U@YAPEAX_K@Z");
SAME_AS("malloc", "??_U@YAPEAX_KAEBUnothrow_t@std@@@Z");
SAME_AS("free", "??3@YAXPEAX@Z");
SAME_AS("free", "??3@YAXPEAX_K@Z");
SAME_AS("free", "??_V@YAXPEAX@Z");
SAME_AS("free", "??_V@YAXPEAX_K@Z");

// The linker sorts sections by what follows the $, so these enclose what the libraries add.
#define PLACED(SECTION) __attribute__((section(SECTION), used))
PLACED(".CRT$XCA") static initializer *const process_initializers = 0;
PLACED(".CRT$XCZ") static initializer *const process_initializers_end = 0;
PLACED(".CRT$XDA") static initializer *const thread_initializers = 0;
PLACED(".CRT$XDZ") static initializer *const thread_initializers_end = 0;
PLACED(".tls") char _tls_start = 0;
PLACED(".tls$ZZZ") char _tls_end = 0;

static void initialize(initializer *const *volatile next, initializer *const *end)
{
    for (; next != end; next++) {
        if (*next)
            (*next)();
    }
}

unsigned _tls_index;
__thread char __tls_guard;

void __dyn_tls_on_demand_init(void)
{
    if (__tls_guard)
        return;
    __tls_guard = 1;
    initialize(&thread_initializers, &thread_initializers_end);
}

void __dyn_tls_init(void *module, unsigned reason, void *reserved)
{
    if (reason == DLL_THREAD_ATTACH)
        __dyn_tls_on_demand_init();
}

// The destructors of thread-local variables are never run.
int __tlregdtor(initializer *destructor)
{
    return 0;
}

static void *const thread_callbacks[] = {__dyn_tls_init, 0};

// This is an IMAGE_TLS_DIRECTORY64.
const void *const _tls_used[5] = {&_tls_start, &_tls_end, &_tls_index, thread_callbacks};

void wmainCRTStartup(void)
{
    _configure_wide_argv(UNEXPANDED_ARGUMENTS);
    initialize(&process_initializers, &process_initializers_end);
    __dyn_tls_on_demand_init();
    exit(wmain(*__p___argc(), *__p___wargv()));
}
