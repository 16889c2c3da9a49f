// Takes memory, reports, and waits for its input to end. Usage: occupy MEBIBYTES [NAMES]
// Each name is looked up and not found, which the kernel remembers in reclaimable slab.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *memory;

int main(int count, char **arguments)
{
    size_t size = strtoul(arguments[1], NULL, 10) << 20;
    memory = memset(malloc(size), 1, size);
    for (long left = count > 2 ? strtol(arguments[2], NULL, 10) : 0; left > 0; left--) {
        char name[256];
        snprintf(name, sizeof(name), "%0200ld", left);
        if (access(name, F_OK) == 0)
            return 1;
    }
    puts("{}");
    fflush(stdout);
    return getchar() == EOF ? 0 : 1;
}
