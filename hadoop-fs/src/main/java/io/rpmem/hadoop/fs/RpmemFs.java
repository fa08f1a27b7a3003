package io.rpmem.hadoop.fs;

import io.rpmem.hadoop.fs.FileTree.IfPresent;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.Path;

/** {@code rpmem://} for {@code FileContext}. Its name is public API; its methods are Hadoop's. */
public final class RpmemFs extends DelegateToFileSystem {
  /** For Hadoop. */
  public RpmemFs(URI uri, Configuration conf) throws IOException, URISyntaxException {
    super(uri, new RpmemFileSystem(), conf, RpmemFileSystem.SCHEME, /* authorityRequired= */ false);
  }

  /** Hadoop's own would check, delete and then rename. */
  @Override
  public void renameInternal(Path source, Path target, boolean overwrite) throws IOException {
    ((RpmemFileSystem) fsImpl)
        .rename(source, target, overwrite ? IfPresent.REPLACE : IfPresent.FAIL);
  }
}
