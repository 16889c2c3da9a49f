// This program parks a thread at each instruction of windows_frames.s, in an exception's handler.
// It reports each thread's id with the address of its instruction.

#include "../windows/win32.h"

enum {
    CONTEXT_EFLAGS = 68,
    CONTEXT_RIP = 248,
    TRAP_FLAG = 0x100,
    CONTINUE_EXECUTION = -1,
    SMALL_STACK = 0x10000,
    IS_RESERVATION = 0x10000,
};

struct exception_pointers {
    void *record;
    char *context;
};

void traced(void);
void pushes(void);
void *AddVectoredExceptionHandler(uint32_t is_first, int (*handler)(struct exception_pointers *));
void *CreateThread(void *security, size_t stack, uint32_t (*run)(void *), void *argument,
                   uint32_t flags, uint32_t *id);
void *CreateEventA(void *security, int is_manual, int is_set, const char *name);
int SetEvent(void *event);
void Sleep(uint32_t milliseconds);

static const char greeting[] = "constant";
EXPORTED const char *const greeting_pointer = greeting;

static void *stopped;
static int steps_left;
static uint64_t place;

static int step(struct exception_pointers *exception)
{
    uint64_t address = *(uint64_t *)(exception->context + CONTEXT_RIP);
    // The first function in the file is the one that calls the others.
    if (address >= (uint64_t)pushes && steps_left-- == 0) {
        place = address;
        SetEvent(stopped);
        Sleep(INFINITE);
    }
    *(uint32_t *)(exception->context + CONTEXT_EFLAGS) |= TRAP_FLAG;
    // This is the opcode of popfq, with which the tracing ends.
    if (*(const uint8_t *)address == 0x9d)
        *(uint32_t *)(exception->context + CONTEXT_EFLAGS) &= ~(uint32_t)TRAP_FLAG;
    return CONTINUE_EXECUTION;
}

static uint32_t run(void *argument)
{
    (void)argument;
    traced();
    SetEvent(stopped);
    Sleep(INFINITE);
    return 0;
}

void start(void)
{
    char text[64];
    stopped = CreateEventA(NULL, 0, 0, NULL);
    AddVectoredExceptionHandler(1, step);
    print("{\"places\": [");
    for (int count = 0;; count++) {
        uint32_t id;
        steps_left = count;
        place = 0;
        CreateThread(NULL, SMALL_STACK, run, NULL, IS_RESERVATION, &id);
        WaitForSingleObject(stopped, INFINITE);
        if (!place)
            break;
        sprintf(text, "%s[%u, %I64u]", count ? ", " : "", id, place);
        print(text);
    }
    sprintf(text, "], \"pid\": %u, \"greeting\": %I64u}\n", GetCurrentProcessId(),
            (uint64_t)greeting);
    print(text);
    Sleep(INFINITE);
}
