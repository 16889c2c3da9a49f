#include "runtimes/hotspot/library_rules.h"

#include <stddef.h>

#define CAFFEINE "com.github.benmanes.caffeine.cache."

const struct library_rule java_library_rules[] = {
    {"java.lang.ThreadLocal$ThreadLocalMap$Entry",
     LIBRARY_INTERNAL | LIBRARY_MEMBER | LIBRARY_WEAK_KEY | LIBRARY_ANY_FIELD,
     "java.lang.ThreadLocal"},
    {"java.lang.ThreadLocal*", LIBRARY_INTERNAL, NULL},
    {"java.lang.ref.*", LIBRARY_INTERNAL, NULL},
    {"*$$Lambda*", LIBRARY_INTERNAL, NULL},

    {"java.util.concurrent.*ThreadPoolExecutor", LIBRARY_OWNER, NULL},
    {"java.util.concurrent.ForkJoinPool", LIBRARY_OWNER, NULL},
    {"java.util.Timer", LIBRARY_OWNER, NULL},
    {"java.util.concurrent.*", LIBRARY_INTERNAL, NULL},
    {"java.util.*List*", LIBRARY_INTERNAL, NULL},
    {"java.util.*Map*", LIBRARY_INTERNAL, NULL},
    {"java.util.*Set*", LIBRARY_INTERNAL, NULL},
    {"java.util.*Queue*", LIBRARY_INTERNAL, NULL},
    {"java.util.*Collections$*", LIBRARY_INTERNAL, NULL},
    {"java.util.ArrayDeque", LIBRARY_INTERNAL, NULL},
    {"java.util.Hashtable*", LIBRARY_INTERNAL, NULL},
    {"java.util.Optional", LIBRARY_INTERNAL, NULL},
    {"java.util.Properties", LIBRARY_INTERNAL, NULL},
    {"java.util.Stack", LIBRARY_INTERNAL, NULL},
    {"java.util.Vector", LIBRARY_INTERNAL, NULL},

    // Caffeine generates its classes: a cache's name begins with S or W, and an entry's with P or
    // F.
    {CAFFEINE "S*", LIBRARY_OWNER, CAFFEINE "Cache"},
    {CAFFEINE "WS*", LIBRARY_OWNER, CAFFEINE "Cache"},
    {CAFFEINE "WI*", LIBRARY_OWNER, CAFFEINE "Cache"},
    {CAFFEINE "UnboundedLocalCache", LIBRARY_OWNER, CAFFEINE "Cache"},
    {CAFFEINE "*", LIBRARY_INTERNAL, NULL},
    {"com.google.common.cache.LocalCache", LIBRARY_OWNER, "com.google.common.cache.Cache"},
    {"com.google.common.cache.*", LIBRARY_INTERNAL, NULL},
    {"com.google.common.collect.*", LIBRARY_INTERNAL, NULL},
    {"org.ehcache.core.Ehcache", LIBRARY_OWNER, NULL},
    {"org.hibernate.internal.SessionImpl", LIBRARY_OWNER, NULL},
    {"org.springframework.beans.factory.support.DefaultListableBeanFactory", LIBRARY_OWNER, NULL},

    {"org.eclipse.jetty.*SessionCache", LIBRARY_OWNER, NULL},
    {"org.eclipse.jetty.util.thread.QueuedThreadPool", LIBRARY_OWNER, NULL},
    {"org.eclipse.jetty.server.*Connection", LIBRARY_PASSING, NULL},
    {"org.eclipse.jetty.server.HttpChannel*", LIBRARY_PASSING, NULL},
    {"org.eclipse.jetty.server.Request", LIBRARY_PASSING, NULL},
    {"org.apache.catalina.session.*Manager", LIBRARY_OWNER, NULL},
    {"org.apache.catalina.connector.Request", LIBRARY_PASSING, NULL},
    {"org.apache.coyote.Request*", LIBRARY_PASSING, NULL},
    {"org.apache.coyote.*Processor", LIBRARY_PASSING, NULL},

    {"kotlin.collections.*", LIBRARY_INTERNAL, NULL},
    {"kotlin.*LazyImpl", LIBRARY_INTERNAL, NULL},
    {"scala.collection.*", LIBRARY_INTERNAL, NULL},
    {NULL, 0, NULL},
};
