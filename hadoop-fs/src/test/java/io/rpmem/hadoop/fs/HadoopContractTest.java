package io.rpmem.hadoop.fs;

import io.rpmem.testkit.InSharedMemory;
import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileContextMainOperationsBaseTest;
import org.apache.hadoop.fs.FileContextTestHelper;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileSystemContractBaseTest;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.contract.AbstractContractAppendTest;
import org.apache.hadoop.fs.contract.AbstractContractBulkDeleteTest;
import org.apache.hadoop.fs.contract.AbstractContractContentSummaryTest;
import org.apache.hadoop.fs.contract.AbstractContractCopyFromLocalTest;
import org.apache.hadoop.fs.contract.AbstractContractCreateTest;
import org.apache.hadoop.fs.contract.AbstractContractDeleteTest;
import org.apache.hadoop.fs.contract.AbstractContractGetFileStatusTest;
import org.apache.hadoop.fs.contract.AbstractContractMkdirTest;
import org.apache.hadoop.fs.contract.AbstractContractOpenTest;
import org.apache.hadoop.fs.contract.AbstractContractRenameTest;
import org.apache.hadoop.fs.contract.AbstractContractRootDirectoryTest;
import org.apache.hadoop.fs.contract.AbstractContractSeekTest;
import org.apache.hadoop.fs.contract.AbstractContractSetTimesTest;
import org.apache.hadoop.fs.contract.AbstractContractUnbufferTest;
import org.apache.hadoop.fs.contract.AbstractContractVectoredReadTest;
import org.apache.hadoop.fs.contract.AbstractFSContract;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hadoop's own tests of a file system. contract/rpmem.xml declares what is not supported. */
class HadoopContractTest {
  private static final URI ROOT = URI.create("rpmem://contract");
  private static final String NO_APPEND = "A closed file never changes";

  private static FilePool pool;
  private static FileSystem shared;

  @BeforeAll
  static void startThePool(@TempDir(factory = InSharedMemory.class) java.nio.file.Path folder)
      throws IOException {
    pool = new FilePool(folder, 2, FilePool.ACCEPT);
    shared = pool.open(ROOT.getAuthority());
  }

  @AfterAll
  static void stopThePool() throws IOException {
    pool.close();
  }

  private static final class Contract extends AbstractFSContract {
    Contract(Configuration conf) {
      super(conf);
      addConfResource("contract/rpmem.xml");
    }

    @Override
    public FileSystem getTestFileSystem() {
      return shared;
    }

    @Override
    public String getScheme() {
      return ROOT.getScheme();
    }

    @Override
    public Path getTestPath() {
      return new Path("/test");
    }
  }

  @Nested
  class Create extends AbstractContractCreateTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Open extends AbstractContractOpenTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Seek extends AbstractContractSeekTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Rename extends AbstractContractRenameTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Delete extends AbstractContractDeleteTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Mkdir extends AbstractContractMkdirTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class GetFileStatus extends AbstractContractGetFileStatusTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class RootDirectory extends AbstractContractRootDirectoryTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Unbuffer extends AbstractContractUnbufferTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class SetTimes extends AbstractContractSetTimesTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class ContentSummary extends AbstractContractContentSummaryTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class CopyFromLocal extends AbstractContractCopyFromLocalTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class BulkDelete extends AbstractContractBulkDeleteTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class Append extends AbstractContractAppendTest {
    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class VectoredRead extends AbstractContractVectoredReadTest {
    VectoredRead(String bufferType) {
      super(bufferType);
    }

    @Override
    protected AbstractFSContract createContract(Configuration conf) {
      return new Contract(conf);
    }
  }

  @Nested
  class BaseContract extends FileSystemContractBaseTest {
    @BeforeEach
    void openTheFileSystem() throws IOException {
      fs = pool.open(ROOT.getAuthority());
    }
  }

  @Nested
  class ThroughFileContext extends FileContextMainOperationsBaseTest {
    @BeforeAll
    static void openTheContext() throws IOException {
      fc = FileContext.getFileContext(ROOT, FilePool.conf(pool.url()));
    }

    @Override
    protected FileContextTestHelper createFileContextHelper() {
      return new FileContextTestHelper("/context");
    }

    @Override
    protected boolean listCorruptedBlocksSupported() {
      return false;
    }

    @Test
    @Disabled(NO_APPEND)
    @Override
    public void testBuilderCreateAppendExistingFile() throws IOException {
      super.testBuilderCreateAppendExistingFile();
    }

    @Test
    @Disabled(NO_APPEND)
    @Override
    public void testCreateFlagAppendExistingFile() throws IOException {
      super.testCreateFlagAppendExistingFile();
    }

    @Test
    @Disabled(NO_APPEND)
    @Override
    public void testCreateFlagCreateAppendExistingFile() throws IOException {
      super.testCreateFlagCreateAppendExistingFile();
    }
  }
}
