package org.apache.spark.shuffle.rpmem.compat;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.ClassUtils;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Adds statements to a parser, whose interface differs in every Spark. */
public final class ParserProxy {
  private ParserProxy() {}

  /** It has all the other parser's interfaces, because Iceberg looks for its own. */
  public static ParserInterface around(
      ParserInterface other, Function<String, Optional<LogicalPlan>> ours) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          Optional<LogicalPlan> plan =
              method.getName().startsWith("parsePlan") && arguments[0] instanceof String text
                  ? ours.apply(text)
                  : Optional.empty();
          try {
            return plan.isPresent() ? plan.get() : method.invoke(other, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    Class<?>[] interfaces =
        ClassUtils.getAllInterfaces(other.getClass()).stream()
            .filter(type -> Modifier.isPublic(type.getModifiers()))
            .filter(ParserInterface.class::isAssignableFrom)
            .toArray(Class<?>[]::new);
    return (ParserInterface)
        Proxy.newProxyInstance(other.getClass().getClassLoader(), interfaces, handler);
  }
}
