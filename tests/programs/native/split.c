// Splits its time 60 to 30 to 10 between three functions, once it has reported.
#include <stdio.h>
#include <sys/prctl.h>

volatile long state = 1;

#define SHARE(NAME, TENTHS)                                                                        \
    __attribute__((noinline)) static void NAME(void)                                               \
    {                                                                                              \
        long value = state;                                                                        \
        for (long i = 0; i < (TENTHS)*20000L; i++)                                                 \
            value = (value ^ value >> 7) * 31 + i;                                                 \
        state = value;                                                                             \
    }

SHARE(most, 6)
SHARE(some, 3)
SHARE(least, 1)

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    puts("{}");
    fflush(stdout);
#ifdef BROKEN
    // The return address now leads nowhere.
    ((volatile long *)__builtin_frame_address(0))[1] = 16;
#endif
    for (;;) {
        most();
        some();
        least();
    }
}
