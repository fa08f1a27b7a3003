package io.rpmem.it.web;

import java.io.IOException;

/** Filters for Spark's UI that take the user's name from a header, as one behind a gateway does. */
public final class Login {
  public static final String HEADER = "X-User";

  private Login() {}

  /** For Spark 3.5. */
  public static final class Javax implements javax.servlet.Filter {
    @Override
    public void doFilter(
        javax.servlet.ServletRequest request,
        javax.servlet.ServletResponse response,
        javax.servlet.FilterChain chain)
        throws IOException, javax.servlet.ServletException {
      chain.doFilter(
          new javax.servlet.http.HttpServletRequestWrapper(
              (javax.servlet.http.HttpServletRequest) request) {
            @Override
            public String getRemoteUser() {
              return getHeader(HEADER);
            }
          },
          response);
    }
  }

  /** For Spark 4. */
  public static final class Jakarta implements jakarta.servlet.Filter {
    @Override
    public void doFilter(
        jakarta.servlet.ServletRequest request,
        jakarta.servlet.ServletResponse response,
        jakarta.servlet.FilterChain chain)
        throws IOException, jakarta.servlet.ServletException {
      chain.doFilter(
          new jakarta.servlet.http.HttpServletRequestWrapper(
              (jakarta.servlet.http.HttpServletRequest) request) {
            @Override
            public String getRemoteUser() {
              return getHeader(HEADER);
            }
          },
          response);
    }
  }
}
