// This rule finds the places where files were slow, or another service was slow to answer.
//
// A server's threads wait in reads for as long as their clients have nothing to ask, and that is no
// trouble. A recording does not say which side made a connection, so the peer or the
// code that reads must tell.

#include "core/diagnosis/recorded/episodes.h"
#include "core/diagnosis/recorded/rules.h"

#define TOLERATED_SHARE 0.25
#define LEAST_WAITED_NS (500 * NS_PER_MS)
#define SLOW_FILE_NS (20 * NS_PER_MS)
#define SLOW_SOCKET_NS (100 * NS_PER_MS)
#define LISTENING_SHARE 0.9 // A thread that reads for so much of the time may just be listening.

enum {
    FIRST_EPHEMERAL_PORT = 32768
};

struct transfers {
    const struct examination *examination;
    struct site_tally *tally;
    struct map services; // These peers are known to be services, whatever their ports.
};

static void transfers_deinit(struct transfers *transfers)
{
    map_deinit(&transfers->services);
}

// These libraries read only from connections that they have made. Only the innermost frames count,
// since a library may call the program back.
static bool is_read_by_client(const struct event_stack *stack)
{
    static const char *const clients[] = {
        "sun.net.www.http.HttpClient.",
        "sun.rmi.transport.StreamRemoteCall.executeCall",
        "org.apache.http.impl.conn.",
        "org.apache.hc.client5.",
        "okhttp3.internal.http1.",
        "org.postgresql.",
        "com.mysql.",
        "org.mariadb.jdbc.",
        "oracle.jdbc.",
        "com.microsoft.sqlserver.jdbc.",
        "com.ibm.db2.jcc.",
        "com.mongodb.",
        "redis.clients.jedis.",
    };
    enum {
        INNERMOST = 20
    };
    for (size_t i = 0; stack && i < min_u64(stack->count, INNERMOST); i++) {
        array_each (client, clients) {
            if (string_starts_with(stack->frames[i].source.function, *client))
                return true;
        }
    }
    return false;
}

static struct error *add_transfer(void *context, const struct observation *observation)
{
    struct transfers *transfers = context;
    const char *name = observation->detail;
    if (!observation->subject || !name || string_equal(name, "/dev/stdin") ||
        string_equal(name, "/dev/tty"))
        return NULL;
    uint64_t taken_ns = examination_own_time(transfers->examination, &observation->occurrence);
    bool is_socket = string_starts_with(observation->subject, "socket");
    if (taken_ns < (is_socket ? SLOW_SOCKET_NS : SLOW_FILE_NS))
        return NULL;
    if (is_socket && !map_get_name(&transfers->services, name) &&
        is_read_by_client(observation->occurrence.stack))
        TRY(map_put_name(&transfers->services,
                         ALLOCATED(arena_string(&transfers->tally->arena, name)), transfers));
    return site_tally_add(transfers->tally, observation->subject, observation, (double)taken_ns);
}

static bool is_loopback(const char *peer)
{
    static const char *const starts[] = {"127.", "localhost:",       "[::1]",
                                         "::1:", "0:0:0:0:0:0:0:1:", "[0:0:0:0:0:0:0:1]"};
    array_each (start, starts) {
        if (string_starts_with(peer, *start))
            return true;
    }
    return false;
}

// Among its ephemeral ports, Linux gives the even ones to connect() and the odd ones to bind().
static bool is_service(const struct recording_facts *facts, const char *peer)
{
    if (string_starts_with(peer, "[/"))
        return true; // Of a Unix socket's two ends, only the one that listens has a path.
    const char *colon = strrchr(peer, ':');
    unsigned long port = colon ? strtoul(colon + 1, NULL, 10) : 0;
    if (port < FIRST_EPHEMERAL_PORT)
        return port > 0;
    return port % 2 && is_loopback(peer) && facts->system && string_equal(facts->system, "linux");
}

static bool is_socket_read(const struct site *site)
{
    return string_equal(site->subject, "socket read");
}

// A client's port has one connection, so a port that two threads read from at once is a service's.
static struct error *find_shared_peers(struct site *site, struct map *shared)
{
    AUTO_MAP struct map latest = {0};
    vector_sort_by_key(&site->stretches);
    vector_each (each, &site->stretches) {
        const struct stretch *other = map_get_name(&latest, each->detail);
        if (other && other->thread != each->thread && each->from_ns < other->to_ns &&
            strchr(each->detail, ':'))
            TRY(map_put_name(shared, each->detail, each));
        if (!other || each->to_ns > other->to_ns)
            TRY(map_put_name(&latest, each->detail, each));
    }
    return NULL;
}

// A client behind address translation may have any port, so one client's port is enough.
static struct error *pass_over_clients(struct examination *examination, struct site *site,
                                       const struct map *services)
{
    AUTO_MAP struct map shared = {0};
    TRY(find_shared_peers(site, &shared));
    vector_each (each, &site->stretches) {
        if (is_service(&examination->excerpt->facts, each->detail) ||
            map_get_name(&shared, each->detail) || map_get_name(services, each->detail))
            continue;
        examination->has_passed_over_reads = true;
        site->stretches.count = 0;
        break;
    }
    return NULL;
}

// What keeps a lock's holder is the cause of the queue, and so comes before it.
static uint64_t find_blocked_weight(const struct examination *examination,
                                    const struct stretch *slowest)
{
    uint64_t weight = 0;
    vector_each (blockage, &examination->blockages) {
        if (blockage->thread == slowest->thread && blockage->from_ns < slowest->to_ns &&
            slowest->from_ns < blockage->to_ns)
            weight = max_u64(weight, blockage->weight + 1);
    }
    return weight;
}

static struct error *report(const struct examination *examination, const struct episode *episode,
                            struct findings *findings, struct finding **result)
{
    const struct stretch *slowest = episode->heaviest;
    uint64_t taken_ns = amount_as_whole(episode->weight);
    uint64_t blocked = find_blocked_weight(examination, slowest);
    size_t threads;
    TRY(episode_count_threads(episode, &threads));
    bool may_listen = is_socket_read(episode->site) && !blocked &&
                      episode->weight >= LISTENING_SHARE * (double)threads *
                                             (double)excerpt_length(examination->excerpt);
    struct verdict verdict = {"slow_io",
                              may_listen ? SEVERITY_NOTE : SEVERITY_WARNING,
                              max_u64(taken_ns, blocked),
                              episode->from_ns,
                              episode->to_ns,
                              "profile io"};
    TRY(examination_add(examination, findings, verdict, result));
    struct text *summary = &(*result)->summary;
    struct text *evidence = &(*result)->evidence;
    text_format(summary, "%s slow %s%s", spell_count(episode->count).text, episode->site->subject,
                plural(episode->count, "", "s"));
    if (episode->site->place)
        text_format(summary, " in %s", episode->site->place);
    text_format(summary, " took %s%s, ", spell_duration(episode_duration(episode)).text,
                plural(episode->count, "", " in all"));
    text_append_when(summary, episode->from_ns, episode->to_ns);
    text_append_char(summary, '.');
    if (blocked)
        text_append(summary, " Meanwhile others waited for a lock that the same thread gave up.");
    if (may_listen)
        text_append(summary, " That is nearly all the time, as it is when waiting for messages.");
    text_format(evidence, "the slowest took %s, with %s",
                spell_duration(slowest->to_ns - slowest->from_ns).text, slowest->detail);
    text_end_line(evidence, 0);
    return NULL;
}

struct error *find_slow_io(struct examination *examination, struct findings *findings)
{
    CLEANUP(site_tally_deinit) struct site_tally tally = {0};
    AUTO_VECTOR episodes found = {0};
    CLEANUP(transfers_deinit) struct transfers transfers = {examination, .tally = &tally};
    struct observation_query query = {OBSERVATION_BIT(OBSERVED_IO), true, add_transfer,
                                      .context = &transfers};
    TRY(excerpt_each_observation(examination->excerpt, &query));
    vector_each (site, &tally.sites) {
        if (is_socket_read(*site))
            TRY(pass_over_clients(examination, *site, &transfers.services));
    }
    TRY(site_tally_find_episodes(&tally, TOLERATED_SHARE, LEAST_WAITED_NS, &found));
    for (size_t i = 0; i < min_u64(found.count, MOST_OF_A_KIND); i++) {
        struct finding *finding;
        TRY(report(examination, &found.items[i], findings, &finding));
        finding_note_others(finding, i, found.count);
    }
    return NULL;
}
