package io.rpmem.it.driver;

import java.io.Serializable;

/** Code that runs in the driver and returns a serializable value. */
public interface Job<T> extends Serializable {
  T run(Driver driver) throws Exception;
}
