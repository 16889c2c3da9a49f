#include "core/metrics/otel_settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "core/target/linux/procfs.h"

#define EXPORTER "OTEL_EXPORTER_OTLP_"
#define METRICS_PATH "/v1/metrics"
#define BLANKS " \t\r\n"

enum {
    USUAL_TIMEOUT_MS = 10000,
    USUAL_INTERVAL_MS = 60000,
};

// An empty variable counts as unset.
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

// A setting for metrics takes precedence over one for all signals.
#define EXPORTER_VARIABLE(name) (variable(EXPORTER "METRICS_" name) ?: variable(EXPORTER name))

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length > 0 && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

// The result is false if there is a control character, which could end a header early.
static bool decode_percents(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++, out++) {
        *out = *at;
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *out = (char)strtoul((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        if (iscntrl((unsigned char)*out))
            return false;
    }
    *out = '\0';
    return true;
}

static struct error *set_attribute(attribute_vector *all, const char *key, const char *value)
{
    vector_each (attribute, all) {
        if (string_equal(attribute->key, key)) {
            attribute->value = value;
            return NULL;
        }
    }
    return vector_push(all, (struct counter_attribute){key, value});
}

static struct error *read_pairs(const char *name, const char *list, struct arena *arena,
                                attribute_vector *pairs)
{
    char *rest = ALLOCATED(arena_string(arena, list ?: ""));
    for (char *value; (value = strsep(&rest, ","));) {
        char *key = trim(strsep(&value, "="));
        if (!*key && !value)
            continue;
        value = value ? trim(value) : NULL;
        if (!*key || !value || strpbrk(key, BLANKS ":") || !decode_percents(key) ||
            !decode_percents(value))
            return error_create(ERROR_USAGE,
                                "%s must be pairs such as NAME=VALUE with commas between them, and "
                                "have no control characters",
                                name);
        TRY(set_attribute(pairs, key, value));
    }
    return NULL;
}

static struct error *read_url(const char *endpoint, struct arena *arena, const char **url)
{
    bool is_whole = false;
    if (string_equal(endpoint, ENDPOINT_FROM_ENVIRONMENT)) {
        is_whole = variable(EXPORTER "METRICS_ENDPOINT");
        endpoint = EXPORTER_VARIABLE("ENDPOINT");
    }
    if (!endpoint)
        return error_create(ERROR_USAGE, "neither " EXPORTER "ENDPOINT nor " EXPORTER
                                         "METRICS_ENDPOINT is set; set one, or give a URL");
    char *given = trim(ALLOCATED(arena_string(arena, endpoint)));
    if (!glob_match("http://?*", given) && !glob_match("https://?*", given))
        return error_create(ERROR_USAGE, "the URL of an OTLP receiver must begin with http:// or "
                                         "https://, as in http://localhost:4318");
    const char *query = given + strcspn(given, "?#");
    size_t length = (size_t)(query - given);
    while (given[length - 1] == '/')
        length--;
    const char *base = ALLOCATED(arena_substring(arena, given, length));
    *url = is_whole
               ? given
               : ALLOCATED(arena_format(arena, "%s%s%s", base,
                                        string_ends_with(base, METRICS_PATH) ? "" : METRICS_PATH,
                                        query));
    return NULL;
}

static struct error *read_headers(struct arena *arena, struct otlp_settings *settings)
{
    // An empty header keeps libcurl from sending its own, and then waiting for a go-ahead.
    const char *own[] = {"Content-Type: application/x-protobuf", "Expect:",
                         settings->is_compressed ? "Content-Encoding: gzip" : "Content-Encoding:"};
    AUTO_VECTOR attribute_vector pairs = {0};
    TRY(read_pairs(EXPORTER "HEADERS", EXPORTER_VARIABLE("HEADERS"), arena, &pairs));
    settings->headers = ALLOCATED(arena_new(arena, const char *, pairs.count + ARRAY_SIZE(own)));
    array_each (header, own)
        settings->headers[settings->header_count++] = *header;
    vector_each (pair, &pairs)
        settings->headers[settings->header_count++] =
            ALLOCATED(arena_format(arena, "%s: %s", pair->key, pair->value));
    return NULL;
}

static struct error *read_milliseconds(const char *name, const char *text, uint64_t *span_ms)
{
    char *end = NULL;
    if (!text)
        return NULL;
    *span_ms = strtoull(text, &end, 10);
    if (end[strspn(end, BLANKS)] || *span_ms == 0 || *span_ms > INT_MAX)
        return error_create(ERROR_USAGE, "%s must be a positive number of milliseconds", name);
    return NULL;
}

static struct error *read_choice(const char *name, const char *text, const char *usual,
                                 const char *other, bool *is_other)
{
    *is_other = text && string_equal_ignoring_case(text, other);
    if (!text || *is_other || string_equal_ignoring_case(text, usual))
        return NULL;
    return error_create(ERROR_USAGE, "%s must be %s or %s", name, usual, other);
}

struct error *otlp_settings_read(const char *endpoint, struct arena *arena,
                                 struct otlp_settings *settings)
{
    static const char preference[] = EXPORTER "METRICS_TEMPORALITY_PREFERENCE";
    static const char interval[] = "OTEL_METRIC_EXPORT_INTERVAL";
    const char *protocol = EXPORTER_VARIABLE("PROTOCOL");
    *settings = (struct otlp_settings){
        .certificates = {EXPORTER_VARIABLE("CERTIFICATE"), EXPORTER_VARIABLE("CLIENT_CERTIFICATE"),
                         EXPORTER_VARIABLE("CLIENT_KEY")},
        .timeout_ms = USUAL_TIMEOUT_MS,
        .interval_ms = USUAL_INTERVAL_MS,
    };
    if (protocol && !string_equal_ignoring_case(protocol, "http/protobuf"))
        return error_create(ERROR_UNSUPPORTED,
                            "coredig sends only http/protobuf; set " EXPORTER "PROTOCOL to that, "
                            "and give the receiver's port for HTTP, which is usually 4318");
    TRY(read_url(endpoint, arena, &settings->url));
    TRY(read_milliseconds(EXPORTER "TIMEOUT", EXPORTER_VARIABLE("TIMEOUT"), &settings->timeout_ms));
    TRY(read_milliseconds(interval, variable(interval), &settings->interval_ms));
    TRY(read_choice(EXPORTER "COMPRESSION", EXPORTER_VARIABLE("COMPRESSION"), "none", "gzip",
                    &settings->is_compressed));
    TRY(read_choice(preference, variable(preference), "delta", "cumulative",
                    &settings->is_cumulative));
    return read_headers(arena, settings);
}

struct error *otel_describe_process(uint64_t pid, struct arena *arena, attribute_vector *resource)
{
    static const char attributes[] = "OTEL_RESOURCE_ATTRIBUTES";
    const char *service = variable("OTEL_SERVICE_NAME");
    AUTO_TEXT struct text own_name = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    TRY(error_keep_fatal(procfs_read(&own_name, "/proc/%" PRIu64 "/comm", pid)));
    const char *name = trim(ALLOCATED(arena_string(arena, text_string(&own_name))));
    const struct counter_attribute known[] = {
        {"service.name", name},
        {"service.instance.id", ALLOCATED(arena_format(arena, "%s:%" PRIu64, host, pid))},
        {"host.name", ALLOCATED(arena_string(arena, host))},
        {"process.pid", ALLOCATED(arena_format(arena, "%" PRIu64, pid))},
        {"process.executable.name", name},
    };
    resource->count = 0;
    array_each (attribute, known)
        TRY(vector_push(resource, *attribute));
    TRY(read_pairs(attributes, variable(attributes), arena, resource));
    return service ? set_attribute(resource, "service.name", service) : NULL;
}
