package io.rpmem.it.launch;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/** Gives a test class the run's {@link Drivers} as a parameter. JUnit closes them at the end. */
@Inherited
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(OnSpark.Resolver.class)
public @interface OnSpark {
  /** Keeps one instance for the whole run. */
  final class Resolver extends TypeBasedParameterResolver<Drivers> {
    @Override
    public Drivers resolveParameter(ParameterContext parameter, ExtensionContext context) {
      return context
          .getRoot()
          .getStore(ExtensionContext.Namespace.GLOBAL)
          .getOrComputeIfAbsent(Drivers.class, unused -> prepare(), Drivers.class);
    }

    private static Drivers prepare() {
      try {
        return new Drivers();
      } catch (Exception e) {
        throw new ParameterResolutionException("Spark could not be prepared", e);
      }
    }
  }
}
