// A C++ program with one of each kind of type. It faults inside an inlined function, and its signal
// handler aborts, so that its stack has an inlined frame and a signal frame.
#include <csignal>
#include <cstdint>
#include <cstdlib>

namespace geometry
{

enum class Colour : int8_t {
    invisible = -1,
    red,
    green
};

struct Named {
    const char *name = "unit square";
};

struct Shared {
    int references = 3;
};

struct Counted : virtual Shared {
    static int instances;
    static const int limit = 64;
    long serial = 77;
};

int Counted::instances = 12;

template <typename T, int N> struct Points {
    T coordinates[N][2];
};

struct Shape : Named, Counted {
    unsigned closed : 1;
    int tilt : 5;
    unsigned long long wide : 40;
    Colour colour = Colour::invisible;
    Points<unsigned long, 2> corners = {{{1, 2}, {3, 4}}};
    union {
        float radius;
        uint32_t radius_bits;
    };
    char label[8] = "sq";
    double area = 0.1;
    Shape *next = nullptr;
    void (*on_change)(int) = nullptr;

    Shape() : closed(1), tilt(-9), wide(0xabcdef0123), radius(1.5F)
    {
    }
};

Shape square;
volatile int *volatile nowhere = reinterpret_cast<int *>(0x10);

__attribute__((always_inline)) inline void poke(int value)
{
    *nowhere = value; // the fault
}

__attribute__((noinline)) int draw(Shape &shape)
{
    poke(shape.tilt); // the inlined call
    return shape.closed;
}

} // namespace geometry

static void give_up(int)
{
    abort();
}

int main()
{
    geometry::square.next = &geometry::square;
    geometry::square.on_change = give_up;
    signal(SIGSEGV, give_up);
    return geometry::draw(geometry::square) + geometry::Counted::instances;
}
