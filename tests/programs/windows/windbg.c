// This program runs commands in WinDbg's engine, and prints each one before its answer.
// Usage: windbg DUMP SYMBOL_PATH COMMAND...

#include "win32.h"

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

// These are from dbgeng.h, as are the methods' places in their vtables.
static const struct guid client_id = {
    0x27fe5639, 0x8407, 0x4f47, {0x83, 0x64, 0xee, 0x11, 0x8f, 0xb0, 0x8a, 0xc8}};
static const struct guid control_id = {
    0x5182e668, 0x105e, 0x416e, {0xad, 0x92, 0x24, 0xef, 0x80, 0x04, 0x24, 0xba}};
static const struct guid symbols_id = {
    0x8c31e98c, 0x983a, 0x48a5, {0x90, 0x16, 0x6f, 0xe5, 0xd6, 0x67, 0xa9, 0x50}};

enum {
    QueryInterface = 0,
    OpenDumpFile = 19,
    SetOutputCallbacks = 34,
    SetSymbolPath = 41,
    Execute = 66,
    WaitForEvent = 93,
};

enum {
    OUTPUT_CALLBACKS_ID = 0x4bf58045, // The first member tells the interfaces apart.
    E_NOINTERFACE = (int)0x80004002,
};

typedef int method();
typedef method *const *const *interface;

#define CALL(SELF, METHOD, ...) check((*(SELF))[METHOD](SELF, __VA_ARGS__), #METHOD)

static void check(int result, const char *name)
{
    if (result >= 0)
        return;
    char message[64];
    sprintf(message, "%s failed with error 0x%x\n", name, result);
    print(message);
    exit(1);
}

static int query_callbacks(void *self, const struct guid *id, void **result)
{
    *result = id->first == 0 || id->first == OUTPUT_CALLBACKS_ID ? self : NULL;
    return *result ? 0 : E_NOINTERFACE;
}

static int count_reference(void *self)
{
    return 1;
}

static int take_output(void *self, uint32_t kind, const char *text)
{
    print(text);
    return 0;
}

void start(void)
{
    static method *const methods[] = {query_callbacks, count_reference, count_reference,
                                      take_output};
    static method *const *const callbacks = methods;
    char **arguments = program_arguments();
    interface client, control, symbols;
    method *create = (method *)GetProcAddress(LoadLibraryA("dbgeng.dll"), "DebugCreate");
    check(create ? create(&client_id, &client) : E_NOINTERFACE, "DebugCreate");
    CALL(client, QueryInterface, &control_id, &control);
    CALL(client, QueryInterface, &symbols_id, &symbols);
    CALL(client, SetOutputCallbacks, &callbacks);
    CALL(symbols, SetSymbolPath, arguments[2]);
    CALL(client, OpenDumpFile, arguments[1]);
    CALL(control, WaitForEvent, 0, INFINITE);
    for (char **command = arguments + 3; *command; command++) {
        print("\n>>> ");
        print(*command);
        print("\n");
        // A command that fails says why in its answer.
        (*control)[Execute](control, 0, *command, 0);
    }
    TerminateProcess(GetCurrentProcess(), 0);
}
