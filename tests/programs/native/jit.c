// Calls back into C through code that it has made at run time, and aborts there. That code has no
// symbol, no call-frame rule and no return, so only a plugin can name its frame or step out of it.

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct method {
    const char *name;
    char *code;
    size_t size;
    size_t frame_size;
} jit_method = {.name = "Script.greet", .frame_size = 0x28};

static void give_up(void)
{
    abort();
}

int main(void)
{
    static const char code[] = "\x48\x83\xec\x28" // sub rsp, 0x28
                               "\xff\xd7"         // call rdi
                               "\x0f\x0b";        // ud2
    jit_method.size = sizeof(code);
    jit_method.code = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(jit_method.code, code, sizeof(code));
    ((void (*)(void (*)(void)))jit_method.code)(give_up);
    return 1;
}
