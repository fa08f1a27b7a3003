package org.apache.spark.shuffle.rpmem.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/** Reads the constructor arguments that a Scala class keeps in private fields. */
public final class PrivateFields {
  private PrivateFields() {}

  public static Object named(Object owner, String name) {
    try {
      return read(owner, owner.getClass().getDeclaredField(name));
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

  private static Object read(Object owner, Field field) {
    try {
      field.setAccessible(true);
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Cannot read " + field, e);
    }
  }
}
