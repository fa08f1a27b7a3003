package org.apache.spark.shuffle.rpmem.env;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** What features other than the shuffle keep until Spark stops. Any thread may call it. */
public final class ServiceRegistry {
  /** Is closed before the stores are. */
  public interface Service {
    default void close() {}
  }

  private final Map<Class<?>, Service> services = new HashMap<>();

  /** Makes it at the first call. */
  public synchronized <S extends Service> S get(Class<S> type, Supplier<S> maker) {
    return type.cast(services.computeIfAbsent(type, absent -> maker.get()));
  }

  public synchronized void close() {
    services.values().forEach(Service::close);
  }
}
