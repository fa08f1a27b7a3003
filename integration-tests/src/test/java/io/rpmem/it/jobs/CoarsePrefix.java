package io.rpmem.it.jobs;

import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Comparator;

/**
 * The natural order of longs, with a key prefix that 256 keys share. It is a proxy because the
 * product's interface is on the class path of neither this module nor stock Spark.
 */
final class CoarsePrefix implements InvocationHandler, Serializable {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("unchecked")
  static Comparator<Long> order() {
    Class<?> keyPrefix;
    try {
      keyPrefix = Class.forName("org.apache.spark.shuffle.rpmem.KeyPrefix");
    } catch (ClassNotFoundException onStockSpark) {
      return Comparator.naturalOrder();
    }
    return (Comparator<Long>)
        Proxy.newProxyInstance(
            CoarsePrefix.class.getClassLoader(),
            new Class<?>[] {Comparator.class, keyPrefix},
            new CoarsePrefix());
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] args) throws Exception {
    return switch (method.getName()) {
      case "compare" -> Long.compare((Long) args[0], (Long) args[1]);
      case "prefix" -> ((Long) args[0] ^ Long.MIN_VALUE) & ~0xFFL;
      default -> method.invoke(this, args);
    };
  }
}
