#include "runtimes/hotspot/objects/library_rules.h"

#define CAFFEINE "com.github.benmanes.caffeine.cache."

const struct library_rule java_library_rules[] = {
    {"java.lang.ThreadLocal$ThreadLocalMap$Entry",
     .roles = LIBRARY_INTERNAL | LIBRARY_MEMBER | LIBRARY_ANY_FIELD,
     .owner = "java.lang.ThreadLocal", .owner_field = "referent"},
    {"java.lang.ThreadLocal*", .roles = LIBRARY_INTERNAL},
    {"java.lang.ref.*", .roles = LIBRARY_INTERNAL},
    {"*$$Lambda*", .roles = LIBRARY_INTERNAL},

    {"java.util.concurrent.*ThreadPoolExecutor", .roles = LIBRARY_OWNER},
    {"java.util.concurrent.ForkJoinPool", .roles = LIBRARY_OWNER},
    {"java.util.Timer", .roles = LIBRARY_OWNER},
    {"java.util.concurrent.*", .roles = LIBRARY_INTERNAL},
    {"java.util.*List*", .roles = LIBRARY_INTERNAL},
    {"java.util.*Map*", .roles = LIBRARY_INTERNAL},
    {"java.util.*Set*", .roles = LIBRARY_INTERNAL},
    {"java.util.*Queue*", .roles = LIBRARY_INTERNAL},
    {"java.util.*Collections$*", .roles = LIBRARY_INTERNAL},
    {"java.util.ArrayDeque", .roles = LIBRARY_INTERNAL},
    {"java.util.Hashtable*", .roles = LIBRARY_INTERNAL},
    {"java.util.Optional", .roles = LIBRARY_INTERNAL},
    {"java.util.Properties", .roles = LIBRARY_INTERNAL},
    {"java.util.Stack", .roles = LIBRARY_INTERNAL},
    {"java.util.Vector", .roles = LIBRARY_INTERNAL},

    // Caffeine generates its classes: a cache's name begins with S or W, and an entry's with P or
    // F.
    {CAFFEINE "S*", .roles = LIBRARY_OWNER, .owner = CAFFEINE "Cache"},
    {CAFFEINE "WS*", .roles = LIBRARY_OWNER, .owner = CAFFEINE "Cache"},
    {CAFFEINE "WI*", .roles = LIBRARY_OWNER, .owner = CAFFEINE "Cache"},
    {CAFFEINE "UnboundedLocalCache", .roles = LIBRARY_OWNER, .owner = CAFFEINE "Cache"},
    {CAFFEINE "*", .roles = LIBRARY_INTERNAL},
    {"com.google.common.cache.LocalCache", .roles = LIBRARY_OWNER,
     .owner = "com.google.common.cache.Cache"},
    {"com.google.common.cache.*", .roles = LIBRARY_INTERNAL},
    {"com.google.common.collect.*", .roles = LIBRARY_INTERNAL},
    {"org.ehcache.core.Ehcache", .roles = LIBRARY_OWNER},
    {"org.hibernate.internal.SessionImpl", .roles = LIBRARY_OWNER},
    {"org.springframework.beans.factory.support.DefaultListableBeanFactory",
     .roles = LIBRARY_OWNER},

    {"org.eclipse.jetty.*SessionCache", .roles = LIBRARY_OWNER},
    {"org.eclipse.jetty.util.thread.QueuedThreadPool", .roles = LIBRARY_OWNER},
    {"org.eclipse.jetty.server.*Connection", .roles = LIBRARY_PASSING},
    {"org.eclipse.jetty.server.HttpChannel*", .roles = LIBRARY_PASSING},
    {"org.eclipse.jetty.server.Request", .roles = LIBRARY_PASSING},
    {"org.apache.catalina.session.*Manager", .roles = LIBRARY_OWNER},
    {"org.apache.catalina.connector.Request", .roles = LIBRARY_PASSING},
    {"org.apache.coyote.Request*", .roles = LIBRARY_PASSING},
    {"org.apache.coyote.*Processor", .roles = LIBRARY_PASSING},

    {"clojure.lang.Var", .roles = LIBRARY_INTERNAL, .name_fields = "ns.name.name/sym.name"},
    {"clojure.lang.*", .roles = LIBRARY_INTERNAL},
    {"clojure.core$*", .roles = LIBRARY_INTERNAL},
    {"kotlinx.coroutines.channels.*", .roles = LIBRARY_INTERNAL},
    {"kotlin.collections.*", .roles = LIBRARY_INTERNAL},
    {"kotlin.*LazyImpl", .roles = LIBRARY_INTERNAL},
    {"scala.collection.*", .roles = LIBRARY_INTERNAL},
    {0},
};
