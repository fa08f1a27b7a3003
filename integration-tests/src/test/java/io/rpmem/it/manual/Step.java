package io.rpmem.it.manual;

import java.util.List;

/**
 * One block of commands.
 *
 * @param section the heading above it
 * @param commands for bash
 * @param prints what the page shows as its output, a line each
 */
public record Step(String section, String commands, List<String> prints) {
  public static Step of(String commands, String... prints) {
    return new Step("", commands, List.of(prints));
  }
}
