#include "runtimes/dotnet/library/libraries.h"

#include "runtimes/common/stems.h"

enum {
    MODULUS_OFFSET = 32,
    KEY_SAMPLE_SIZE = 8,
};

// Each name also stands for those that continue it after a dot.
static const char *const libraries[] = {
    "System", "Microsoft", "mscorlib", "netstandard", "Windows", "Mono", "FSharp", "NuGet",
    // These assemblies are made at run time.
    "Anonymously Hosted DynamicMethods Assembly", "DynamicProxyGenAssembly2", "ProxyBuilder",
    // These are third parties', and many of them have no strong name.
    "Akka", "AngleSharp", "Autofac", "AutoMapper", "AWSSDK", "Azure", "BouncyCastle", "Castle",
    "Confluent", "CsvHelper", "Dapper", "Datadog", "DotNetty", "Elastic", "FluentValidation",
    "Giraffe", "Google", "GraphQL", "Grpc", "Hangfire", "HotChocolate", "Humanizer", "LiteDB",
    "log4net", "Lucene", "MailKit", "Marten", "MassTransit", "MediatR", "MessagePack", "MimeKit",
    "MongoDB", "MySql", "MySqlConnector", "NATS", "NewRelic", "Newtonsoft", "NHibernate", "NLog",
    "NodaTime", "Npgsql", "NServiceBus", "OpenTelemetry", "Oracle", "Orleans", "Pipelines", "Polly",
    "Pomelo", "Prometheus", "protobuf-net", "Quartz", "RabbitMQ", "Refit", "RestSharp", "Sentry",
    "Serilog", "SixLabors", "SkiaSharp", "SQLitePCLRaw", "StackExchange", "Swashbuckle",
    "YamlDotNet", "Yarp"};

// These begin the moduli of the keys that sign the framework. Microsoft's tools use them too.
static const char *const framework_keys[] = {
    "\x07\xd1\xfa\x57\xc4\xae\xd9\xf0",
    "\x4b\x86\xc4\xcb\x78\x54\x9b\x34",
    "\x8d\x56\xc7\x6f\x9e\x86\x49\x38",
    "\xf3\x3a\x29\x04\x4f\xa9\xd7\x40",
};

static bool is_well_known(const char *name)
{
    return has_any_stem(name, libraries, ARRAY_SIZE(libraries));
}

static bool is_own_key(struct bytes key)
{
    struct bytes sample = bytes_slice(key, MODULUS_OFFSET, KEY_SAMPLE_SIZE);
    if (sample.size < KEY_SAMPLE_SIZE)
        return false;
    array_each (known, framework_keys) {
        if (memcmp(sample.data, *known, KEY_SAMPLE_SIZE) == 0)
            return false;
    }
    return true;
}

// A program that is named after a library, as Microsoft.Foo is, owns only its second part.
static size_t stem_length(const char *name)
{
    size_t length = strcspn(name, ".");
    if (name[length] && is_well_known(name))
        length += 1 + strcspn(name + length + 1, ".");
    return length;
}

bool assembly_is_library(const struct assembly_identity *assembly,
                         const struct assembly_identity *entry)
{
    if (has_stem(assembly->name, entry->name, stem_length(entry->name)) ||
        (is_own_key(entry->key) && bytes_equal(assembly->key, entry->key)))
        return false;
    return assembly->key.size > 0 || is_well_known(assembly->name);
}

const char *name_path_namespace(const struct name_path *path, struct arena *arena)
{
    AUTO_TEXT struct text space = {0};
    for (size_t i = 0; i < path->count && path->parts[i].kind != PART_TYPE; i++) {
        if (path->parts[i].kind != PART_NAMESPACE)
            continue;
        text_append(&space, space.length ? "." : "");
        text_append_bytes(&space, path->parts[i].name.data, path->parts[i].name.size);
    }
    return text_keep(&space, arena);
}

bool member_is_library(const char *name)
{
    return is_library_method(name) || is_well_known(name) ||
           string_starts_with(name, "<StartupCode$FSharp-Core>");
}
