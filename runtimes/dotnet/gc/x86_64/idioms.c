#include "runtimes/dotnet/gc/idioms.h"

static bool sets_result(const struct instruction *instruction)
{
    return string_ends_with(instruction->destination, "ax");
}

static bool sets_fifth_argument(const struct instruction *instruction)
{
    return string_starts_with(instruction->destination, "r8");
}

static bool stores_result(const struct instruction *instruction)
{
    return string_ends_with(instruction->text, ", rax");
}

const struct gc_idioms gc_idioms_x86_64 = {
    .sets_result = sets_result,
    .sets_fifth_argument = sets_fifth_argument,
    .stores_result = stores_result,
    .converting_register = "xmm",
    .tick_limit = ", 0x19001",
    .saved_below = 5,
};
