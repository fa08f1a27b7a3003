package io.rpmem.it.jobs;

import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;

/** Unsigned byte order, which says so where the product is present. See {@link CoarsePrefix}. */
public final class DeclaredByteOrder implements InvocationHandler, Serializable {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("unchecked")
  public static Comparator<byte[]> order() {
    Class<?> declaration;
    try {
      declaration = Class.forName("org.apache.spark.shuffle.rpmem.UnsignedByteOrder");
    } catch (ClassNotFoundException onStockSpark) {
      declaration = Serializable.class;
    }
    return (Comparator<byte[]>)
        Proxy.newProxyInstance(
            DeclaredByteOrder.class.getClassLoader(),
            new Class<?>[] {Comparator.class, declaration},
            new DeclaredByteOrder());
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] args) throws Throwable {
    if (method.getName().equals("compare")) {
      return Arrays.compareUnsigned((byte[]) args[0], (byte[]) args[1]);
    }
    return method.isDefault()
        ? InvocationHandler.invokeDefault(proxy, method, args)
        : method.invoke(this, args);
  }
}
