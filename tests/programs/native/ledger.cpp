// This program has one of each thing that a PDB can describe. It reports where some of them are,
// and crashes under three calls, of which the compiler inlines two. A comment that begins with @
// names its line. With an argument, it crashes in audit.s instead.

#define OUTLINED __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

extern "C" {
void *LoadLibraryA(const char *name);
void *GetProcAddress(void *module, const char *name);
void *GetStdHandle(int which);
int WriteFile(void *file, const void *bytes, unsigned size, unsigned *written, void *overlapped);
int sprintf(char *text, const char *format, ...);
int audit(int year, short month);
}

namespace bank
{
enum class Kind : signed char {
    Debt = -1,
    Saving = 2
};

enum Rights {
    MayRead = 1,
    MayWrite = 2,
    MayClose = 4
};

typedef long long Cents;

struct Auditor;

struct Party {
    int id = 7;
};

struct Payer : virtual Party {
    short paid = -3;
};

struct Payee : virtual Party {
    double received = 2.5;
};

class Account : public Payer, public Payee
{
  public:
    struct Entry {
        Cents amount;
        const char *note;
    };
    typedef Entry *Cursor;

    OUTLINED Account()
    {
        opened++;
    }
    OUTLINED virtual ~Account()
    {
        opened--;
    }
    OUTLINED Account &operator+=(Cents amount)
    {
        entries[1].amount += amount;
        return *this;
    }
    Cents settle(int days, double rate);

    static int opened;
    static const int most_entries = 2;

    Kind kind = Kind::Debt;
    Rights rights = Rights(MayRead | MayClose);
    unsigned is_frozen : 1;
    int overdraft : 11;
    unsigned long long serial : 40;
    union {
        unsigned long word = 0x01020304;
        unsigned char bytes[4];
    };
    Entry entries[most_entries] = {{120, "rent"}, {-45, "tea"}};
    short grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const wchar_t *owner = L"Zo\u00eb";
    Auditor *auditor = nullptr;
    int (*format)(char *, const char *, ...) = sprintf;
};

int Account::opened;

template <typename T> struct Box {
    T content;
};
} // namespace bank

namespace
{
volatile int hidden = 99;
}

bank::Account account;
bank::Account::Cursor cursor = account.entries;
bank::Box<unsigned long> narrow = {0xffffffff};
bank::Box<unsigned long long> wide = {0x1ffffffff};
thread_local int per_thread = 5;
static volatile long file_local = -12;
int *volatile nowhere;

struct Pair {
    long long low, high;
};

static INLINED void store(int *place, int value)
{
    *place = value; // @store
}

struct Clerk {
    static INLINED void post(int doubled)
    {
        store(nowhere, doubled + hidden); // @post
        file_local = doubled;
    }
};

OUTLINED int book(int amount, const char *reason)
{
    static volatile int bookings = 30;
    volatile int checked = amount + bookings++;
    Clerk::post(amount * 2); // @book
    return checked + amount + reason[0];
}

OUTLINED bank::Cents bank::Account::settle(int days, double rate)
{
    const int fee = 17;
    int sum = 0;
    for (int day = 0; day < days; day++)
        sum += hidden;
    Pair pair = {hidden + 1, hidden + 2};
    if (days < 0) {
        volatile int unreached = days;
        return unreached;
    }
    {
        volatile int inner = sum + fee;
        file_local = file_local + (rate > 1);
        int booked = book(inner, "interest"); // @settle
        return booked * pair.low + pair.high + days + id;
    }
}

extern "C" int wmain(int count)
{
    char report[256];
    unsigned written;
    account.is_frozen = 1;
    account.overdraft = -700;
    account.serial = 0xabcdef0123;
    account += hidden;
    int length = sprintf(report,
                         "{\"size\": %d, \"addresses\": {\"account\": %I64u, \"id\": %I64u, "
                         "\"book\": %I64u, \"vftable\": %I64u}}\n",
                         int(sizeof(account)), &account, &account.id, book, *(void **)&account);
    WriteFile(GetStdHandle(-11), report, length, &written, nullptr);
    ((int (*)())GetProcAddress(LoadLibraryA("libc.dll"), "prctl"))();
    if (count > 1)
        return audit(1999, -4) + hidden;
    volatile bank::Cents total = account.settle(hidden - 96, hidden / 396.0); // @wmain
    return int(total);
}
