package io.rpmem.client.tree;

import io.rpmem.store.codec.FieldDecoder;
import io.rpmem.store.codec.FieldEncoder;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * What a directory says of one name. It is stored as:
 *
 * <pre>
 * | id: i64 | generation: i32 | type: u8 | modified, in ms since 1970: i64 | mode: i32 | owner: text |
 * | group: text | length: i64 | block's bytes: i64 | replicas: i32 | stores: i64 array |
 * </pre>
 *
 * @param id random, and never used again. It is the group of a file's blocks.
 * @param generation the version of the inode, for as long as this entry names it
 */
public record FileEntry(long id, int generation, Type type, Attributes attributes, Layout layout) {
  private static final SecureRandom IDS = new SecureRandom();

  /** The codes are stored. */
  public enum Type {
    DIRECTORY(1),
    /** It is being written, and reads as empty. It goes with its writer's session. */
    OPEN_FILE(2),
    FILE(3);

    private final byte code;

    Type(int code) {
      this.code = (byte) code;
    }
  }

  public record Attributes(long modifiedMillis, int mode, String owner, String group) {
    public Attributes modifiedAt(long millis) {
      return new Attributes(millis, mode, owner, group);
    }
  }

  /**
   * A file's blocks.
   *
   * @param stores for each block, the ids of the stores that it was written to. A repair or a drain
   *     may have moved it since.
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  public record Layout(long length, long blockBytes, int replicas, long[] stores) {
    public long[] storesOf(long block) {
      return Arrays.copyOfRange(stores, (int) block * replicas, (int) (block + 1) * replicas);
    }
  }

  public static FileEntry newDirectory(Attributes attributes) {
    return new FileEntry(
        IDS.nextLong(), 0, Type.DIRECTORY, attributes, new Layout(0, 0, 0, new long[0]));
  }

  public static FileEntry newFile(Attributes attributes, long blockBytes, int replicas) {
    return new FileEntry(
        IDS.nextLong(),
        0,
        Type.OPEN_FILE,
        attributes,
        new Layout(0, blockBytes, replicas, new long[0]));
  }

  public boolean isDirectory() {
    return type == Type.DIRECTORY;
  }

  public FileEntry with(Attributes changed) {
    return new FileEntry(id, generation, type, changed, layout);
  }

  public FileEntry moved() {
    return new FileEntry(id, generation + 1, type, attributes, layout);
  }

  public byte[] encode() {
    return new FieldEncoder()
        .putLong(id)
        .putInt(generation)
        .putByte(type.code)
        .putLong(attributes.modifiedMillis)
        .putInt(attributes.mode)
        .putText(attributes.owner)
        .putText(attributes.group)
        .putLong(layout.length)
        .putLong(layout.blockBytes)
        .putInt(layout.replicas)
        .putLongs(layout.stores)
        .toBytes();
  }

  static FileEntry decode(byte[] bytes) throws IOException {
    var in = new FieldDecoder(bytes);
    var entry =
        new FileEntry(
            in.getLong(),
            in.getInt(),
            typeOf(in.getByte()),
            new Attributes(
                in.getLong(), in.getInt(), in.getText(bytes.length), in.getText(bytes.length)),
            new Layout(in.getLong(), in.getLong(), in.getInt(), in.getLongs()));
    in.requireEnd();
    return entry;
  }

  private static Type typeOf(byte code) throws IOException {
    return Stream.of(Type.values())
        .filter(type -> type.code == code)
        .findAny()
        .orElseThrow(() -> new IOException("An entry of a directory has the unknown type " + code));
  }
}
