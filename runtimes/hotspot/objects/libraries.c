#include "runtimes/hotspot/objects/libraries.h"

#include <ctype.h>

#include "runtimes/common/stems.h"

#define SERVICES "/var/lib"

// In these lists each package also stands for those inside it.
static const char *const libraries[] = {
    "java", "javax", "jakarta", "jdk", "sun", "com.sun",
    // These come with other languages.
    "clojure", "groovy", "kotlin", "kotlinx", "scala", "org.codehaus", "org.jruby", "org.graalvm",
    // These are third parties'.
    "akka", "cats", "ch.qos", "com.amazonaws", "com.azure", "com.datastax", "com.fasterxml",
    "com.github.benmanes", "com.google", "com.hazelcast", "com.lmax", "com.microsoft",
    "com.mongodb", "com.mysql", "com.netflix", "com.oracle", "com.rabbitmq", "com.squareup",
    "com.typesafe", "com.zaxxer", "feign", "io.dropwizard", "io.grpc", "io.ktor", "io.lettuce",
    "io.micrometer", "io.micronaut", "io.netty", "io.opentelemetry", "io.prometheus", "io.quarkus",
    "io.reactivex", "io.smallrye", "io.undertow", "io.vertx", "it.unimi", "javassist",
    "net.bytebuddy", "net.sf", "okhttp3", "okio", "oracle", "org.apache", "org.aspectj",
    "org.bouncycastle", "org.eclipse", "org.ehcache", "org.glassfish", "org.h2", "org.hibernate",
    "org.hsqldb", "org.infinispan", "org.jboss", "org.jctools", "org.jetbrains", "org.jooq",
    "org.junit", "org.mariadb", "org.objectweb", "org.postgresql", "org.quartz", "org.slf4j",
    "org.springframework", "org.sqlite", "org.wildfly", "org.xnio", "org.yaml", "reactor",
    "redis.clients", "software.amazon", "zio"};

// A main class from one of these only starts the program.
static const char *const containers[] = {"clojure",
                                         "com.sun",
                                         "groovy",
                                         "io.ktor",
                                         "io.quarkus",
                                         "io.vertx",
                                         "jdk",
                                         "kotlin",
                                         "org.apache.catalina",
                                         "org.apache.felix",
                                         "org.apache.flink",
                                         "org.apache.karaf",
                                         "org.apache.maven",
                                         "org.apache.spark",
                                         "org.apache.tomcat",
                                         "org.codehaus",
                                         "org.eclipse.equinox",
                                         "org.eclipse.jetty",
                                         "org.glassfish",
                                         "org.jboss",
                                         "org.jetbrains",
                                         "org.jruby",
                                         "org.junit",
                                         "org.springframework",
                                         "org.wildfly",
                                         "scala",
                                         "sun"};

// These are shared by unrelated projects, so the next part of a package names the project.
static const char *const umbrellas[] = {
    "com.github", "com.google", "io.github", "net.sf", "org.apache", "org.eclipse", "co.uk",
    "uk.co",      "com.au",     "au.com",    "br.com", "cn.com",     "jp.co"};

// Package managers keep what they fetch in these folders.
static const char *const repositories[] = {"/.m2/repository/", "/.gradle/caches/", "/.ivy2/",
                                           "/coursier/",       "/usr/share/java/", "/maven-repo/"};

enum {
    LONGEST_DOMAIN = 3 // A first part as short as "com" is a domain's.
};

static size_t stem_length(const char *package)
{
    size_t length = strcspn(package, ".");
    int more = (length <= LONGEST_DOMAIN) + has_any_stem(package, umbrellas, ARRAY_SIZE(umbrellas));
    for (; more > 0 && package[length]; more--)
        length += 1 + strcspn(package + length + 1, ".");
    return length;
}

static bool has_release_number(const char *file)
{
    for (const char *dash = strchr(file, '-'); dash; dash = strchr(dash + 1, '-')) {
        if (isdigit((unsigned char)dash[1]))
            return !strstr(file, "-SNAPSHOT");
    }
    return false;
}

static bool is_dependency(const char *path)
{
    array_each (repository, repositories) {
        if (strstr(path, *repository))
            return true;
    }
    // Services are installed in /var/lib, whoever wrote them.
    if (string_starts_with(path, SERVICES))
        path += strlen(SERVICES);
    const char *folder = strstr(path, "/lib/") ? strstr(path, "/lib/") : strstr(path, "/libs/");
    return folder && strstr(folder, ".jar") && has_release_number(folder);
}

// Tomcat compiles an application's pages into a package of its own.
static bool is_deployed(const struct class_source *class)
{
    return string_starts_with(class->package, "org.apache.jsp") ||
           (class->path && strstr(class->path, "-INF/classes"));
}

bool class_is_library(const struct class_source *class, const struct class_source *main)
{
    bool is_contained = has_any_stem(main->package, containers, ARRAY_SIZE(containers));
    if (is_deployed(class) ||
        (!is_contained && has_stem(class->package, main->package, stem_length(main->package))))
        return false;
    if (has_any_stem(class->package, libraries, ARRAY_SIZE(libraries)))
        return true;
    bool is_beside_main = class->path && main->path && string_equal(class->path, main->path);
    return class->path && !is_beside_main && is_dependency(class->path);
}
