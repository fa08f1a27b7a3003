package org.apache.spark.shuffle.rpmem.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.objenesis.ObjenesisStd;

/** Reaches what Spark's classes keep in private fields. */
public final class PrivateFields {
  private PrivateFields() {}

  public static Object named(Object owner, String name) {
    return read(owner, field(owner, name));
  }

  public static void set(Object owner, String name, Object value) {
    write(owner, field(owner, name), value);
  }

  /**
   * Makes an object of a subclass, with the instance fields that the source's class declares. No
   * constructor runs.
   */
  public static <T, S extends T> S copyAs(T source, Class<S> subclass) {
    S copy = new ObjenesisStd(false).newInstance(subclass);
    for (Field field : source.getClass().getDeclaredFields()) {
      if (!Modifier.isStatic(field.getModifiers())) {
        write(copy, field, read(source, field));
      }
    }
    return copy;
  }

  private static Field field(Object owner, String name) {
    try {
      return owner.getClass().getDeclaredField(name);
    } catch (NoSuchFieldException e) {
      throw new IllegalStateException(owner.getClass().getName() + " has no field " + name, e);
    }
  }

  /** The values of all instance fields of that declared type. */
  public static <T> List<T> ofType(Object owner, Class<T> type) {
    List<T> values = new ArrayList<>();
    for (Field field : owner.getClass().getDeclaredFields()) {
      if (field.getType() == type && !Modifier.isStatic(field.getModifiers())) {
        values.add(type.cast(read(owner, field)));
      }
    }
    return values;
  }

  /** Changes all instance fields of that declared type. */
  public static <T> void replaceAll(Object owner, Class<T> type, UnaryOperator<T> change) {
    for (Field field : owner.getClass().getDeclaredFields()) {
      if (field.getType() == type && !Modifier.isStatic(field.getModifiers())) {
        write(owner, field, change.apply(type.cast(read(owner, field))));
      }
    }
  }

  private static void write(Object owner, Field field, Object value) {
    try {
      field.setAccessible(true);
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot write " + field, e);
    }
  }

  private static Object read(Object owner, Field field) {
    try {
      field.setAccessible(true);
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot read " + field, e);
    }
  }
}
