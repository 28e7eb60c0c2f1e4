#include "src/runtime/jvm/packages.h"

#include "conclevel/runtime/runtime.h"

namespace conclevel::runtime::jvm {

// Servers that are themselves the program, such as Kafka's broker, are left out on purpose.
bool is_library_class(std::string_view name) {
  // clang-format off
  static const Names kLibraries{
      // The JDK, and the runtimes of other languages.
      "java.*", "javax.*", "jakarta.*", "jdk.*", "sun.*", "com.sun.*",
      "kotlin.*", "kotlinx.*", "scala.*", "clojure.*", "groovy.*", "org.codehaus.groovy.*",
      // Lambdas' classes and proxies.
      "*$$Lambda", "*CGLIB$$*", "*$HibernateProxy*", "*$$EnhancerByGuice*", "*.$Proxy*", "$Proxy*",
      // Servers and frameworks.
      "org.springframework.*", "org.apache.catalina.*", "org.apache.coyote.*", "org.apache.tomcat.*",
      "org.eclipse.jetty.*", "io.undertow.*", "org.xnio.*", "org.jboss.*", "org.glassfish.*",
      "io.netty.*", "io.vertx.*", "io.grpc.*", "io.quarkus.*", "io.micronaut.*", "reactor.*",
      "io.reactivex.*", "akka.*", "org.apache.pekko.*",
      // Pools, drivers and clients.
      "com.zaxxer.hikari.*", "com.mchange.*", "com.alibaba.druid.*", "io.agroal.*",
      "org.hibernate.*", "org.jooq.*", "org.apache.ibatis.*", "org.postgresql.*", "com.mysql.*",
      "org.mariadb.*", "oracle.*", "com.microsoft.sqlserver.*", "org.h2.*", "org.sqlite.*",
      "com.mongodb.*", "redis.clients.*", "io.lettuce.*", "org.apache.kafka.clients.*",
      "com.rabbitmq.*", "org.apache.http.*", "org.apache.hc.*", "okhttp3.*", "okio.*",
      "com.amazonaws.*", "software.amazon.awssdk.*",
      // Logging, metrics and utilities.
      "org.slf4j.*", "ch.qos.logback.*", "org.apache.log4j.*", "org.apache.logging.*",
      "io.micrometer.*", "io.opentelemetry.*", "org.apache.commons.*", "com.google.common.*",
      "com.google.gson.*", "com.google.inject.*", "com.google.protobuf.*", "com.fasterxml.*",
      "com.github.benmanes.caffeine.*", "com.lmax.disruptor.*", "org.jctools.*", "net.bytebuddy.*"};
  // clang-format on
  return matches(kLibraries, name);
}

}  // namespace conclevel::runtime::jvm
