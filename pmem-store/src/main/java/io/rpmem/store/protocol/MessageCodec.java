package io.rpmem.store.protocol;

import static io.rpmem.store.protocol.Checked.malformed;
import static io.rpmem.store.protocol.Checked.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rpmem.format.GroupId;
import io.rpmem.format.Kind;
import io.rpmem.format.ObjectId;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * Derives each message's bytes from its declaration. Numbers are little-endian. Thread-safe.
 *
 * <pre>
 * message:      | its place among all messages, by class name: u8 | record or enum |
 * record:       | its components, in order |
 * array, list:  | count: i32 | elements |
 * text, bits:   a byte array
 * enum, flag:   | ordinal: u8 |
 * group:        | kind's code: u8 | group: i64 |
 * object:       | group | number: i64 |
 * </pre>
 */
final class MessageCodec {
  static final List<Class<?>> TYPES =
      leaves(Message.class).sorted(Comparator.comparing(Class::getName)).toList();

  /** For a text that has no {@link Bounds}. */
  private static final int MAX_TEXT_BYTES = 16 << 10;

  private static final Map<Class<?>, Layout> LAYOUTS = new ConcurrentHashMap<>();

  private interface Parser<F, T> {
    T parse(F from) throws ProtocolException;
  }

  private record Layout(byte code, Form<Object> form) {}

  /** How the values of one type are sent. With the size, a message needs only one buffer. */
  private record Form<T>(
      ToIntFunction<T> size, BiConsumer<ByteBuffer, T> writer, Parser<ByteBuffer, T> reader) {
    static <T> Form<T> fixed(
        int bytes, BiConsumer<ByteBuffer, T> writer, Parser<ByteBuffer, T> reader) {
      return new Form<>(value -> bytes, writer, reader);
    }

    /** The form of another type, whose values are sent as ones of this. */
    <U> Form<U> carrying(Function<U, T> send, Parser<T, U> receive) {
      return new Form<>(
          value -> size.applyAsInt(send.apply(value)),
          (out, value) -> writer.accept(out, send.apply(value)),
          in -> receive.parse(reader.parse(in)));
    }
  }

  private record Range(String name, long min, long max) {
    long check(long value) throws ProtocolException {
      if (value < min || value > max) {
        throw malformed("%s must be from %d to %d, and is %d".formatted(name, min, max, value));
      }
      return value;
    }

    int readCount(ByteBuffer in, int leastElementBytes) throws ProtocolException {
      int count = in.getInt();
      require(0 <= count && count <= in.remaining() / leastElementBytes, "an array overruns it");
      return (int) check(count);
    }
  }

  private MessageCodec() {}

  static byte[] encode(Message message) {
    Layout layout = layoutOf(message.getClass());
    byte[] bytes = new byte[1 + layout.form.size.applyAsInt(message)];
    layout.form.writer.accept(wrap(bytes).put(layout.code), message);
    return bytes;
  }

  static <M> M decode(byte[] bytes, Class<M> expected) throws ProtocolException {
    ByteBuffer in = wrap(bytes);
    try {
      int code = Byte.toUnsignedInt(in.get());
      require(
          code < TYPES.size() && expected.isAssignableFrom(TYPES.get(code)), "its type is wrong");
      Object message = layoutOf(TYPES.get(code)).form.reader.parse(in);
      require(!in.hasRemaining(), "it is too long");
      return expected.cast(message);
    } catch (BufferUnderflowException e) {
      throw malformed("it ends early");
    }
  }

  private static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static Stream<Class<?>> leaves(Class<?> type) {
    return type.isSealed()
        ? Stream.of(type.getPermittedSubclasses()).flatMap(MessageCodec::leaves)
        : Stream.of(type);
  }

  private static Layout layoutOf(Class<?> message) {
    Layout known = LAYOUTS.get(message);
    if (known == null) {
      known = new Layout((byte) TYPES.indexOf(message), formOf(message, "it", null));
      LAYOUTS.put(message, known);
    }
    return known;
  }

  /** {@code bounds} may be null. */
  @SuppressWarnings("unchecked") // A form only meets values of the type that it was made for.
  private static Form<Object> formOf(Type type, String name, Bounds bounds) {
    Range range =
        bounds != null
            ? new Range(name, bounds.min(), bounds.max())
            : type == String.class
                ? new Range(name, 0, MAX_TEXT_BYTES)
                : new Range(name, Long.MIN_VALUE, Long.MAX_VALUE);
    return (Form<Object>)
        (type instanceof ParameterizedType list && list.getRawType() == List.class
            ? listOf(formOf(list.getActualTypeArguments()[0], name, null), range)
            : formOf((Class<?>) type, range));
  }

  private static Form<?> formOf(Class<?> type, Range range) {
    if (type == long.class) {
      return Form.<Long>fixed(8, ByteBuffer::putLong, in -> range.check(in.getLong()));
    } else if (type == int.class) {
      return Form.<Integer>fixed(4, ByteBuffer::putInt, in -> (int) range.check(in.getInt()));
    } else if (type == boolean.class) {
      return oneOf(List.of(false, true), range.name);
    } else if (type.isEnum()) {
      return oneOf(List.of(type.getEnumConstants()), range.name);
    } else if (type == long[].class) {
      return longs(range);
    } else if (type == byte[].class) {
      return bytes(range);
    } else if (type == String.class) {
      return bytes(range).<String>carrying(text -> text.getBytes(UTF_8), MessageCodec::text);
    } else if (type == BitSet.class) {
      return bytes(range).<BitSet>carrying(BitSet::toByteArray, BitSet::valueOf);
    } else if (type == UUID.class) {
      return Form.<UUID>fixed(
          16,
          (out, id) ->
              out.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits()),
          in -> new UUID(in.getLong(), in.getLong()));
    } else if (type == GroupId.class) {
      return Form.<GroupId>fixed(
          9, (out, id) -> out.put(id.kind().code()).putLong(id.group()), MessageCodec::group);
    } else if (type == ObjectId.class) {
      return Form.<ObjectId>fixed(
          17,
          (out, id) -> out.put(id.kind().code()).putLong(id.group()).putLong(id.number()),
          in -> group(in).object(in.getLong()));
    } else if (type.isRecord()) {
      return new RecordForm(type).toForm();
    }
    throw new IllegalArgumentException(range.name + " has a type that no message can carry");
  }

  private static <T> Form<T> oneOf(List<T> values, String name) {
    Range ordinals = new Range(name, 0, values.size() - 1L);
    return Form.fixed(
        1,
        (out, value) -> out.put((byte) values.indexOf(value)),
        in -> values.get((int) ordinals.check(in.get())));
  }

  private static Form<byte[]> bytes(Range range) {
    return new Form<>(
        values -> Integer.BYTES + values.length,
        (out, values) -> out.putInt(values.length).put(values),
        in -> {
          byte[] values = new byte[range.readCount(in, 1)];
          in.get(values);
          return values;
        });
  }

  private static Form<long[]> longs(Range range) {
    return new Form<>(
        values -> Integer.BYTES + values.length * Long.BYTES,
        (out, values) -> {
          out.putInt(values.length).asLongBuffer().put(values);
          out.position(out.position() + values.length * Long.BYTES);
        },
        in -> {
          long[] values = new long[range.readCount(in, Long.BYTES)];
          in.asLongBuffer().get(values);
          in.position(in.position() + values.length * Long.BYTES);
          return values;
        });
  }

  private static <T> Form<List<T>> listOf(Form<T> element, Range range) {
    return new Form<>(
        values -> Integer.BYTES + values.stream().mapToInt(element.size).sum(),
        (out, values) -> {
          out.putInt(values.size());
          values.forEach(value -> element.writer.accept(out, value));
        },
        in -> {
          // It grows with what is really there, and not by what the count claims.
          List<T> values = new ArrayList<>();
          for (int left = range.readCount(in, 1); left > 0; left--) {
            values.add(element.reader.parse(in));
          }
          return values;
        });
  }

  private static String text(byte[] bytes) throws ProtocolException {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw malformed("a text is not UTF-8");
    }
  }

  private static GroupId group(ByteBuffer in) throws ProtocolException {
    Kind kind = Kind.of(in.get()).orElseThrow(() -> malformed("a kind of object is not known"));
    long group = in.getLong();
    require(group == 0 || !kind.hasOneGroup(), "its kind of object has only one group");
    return kind.group(group);
  }

  private static final class RecordForm {
    private final Constructor<?> constructor;
    private final List<Field> fields = new ArrayList<>();
    private final List<Form<Object>> forms = new ArrayList<>();

    RecordForm(Class<?> type) {
      try {
        for (RecordComponent part : type.getRecordComponents()) {
          String name = type.getSimpleName() + "." + part.getName();
          forms.add(formOf(part.getGenericType(), name, part.getAnnotation(Bounds.class)));
          // The JVM would generate a class for each accessor that is called often.
          Field field = type.getDeclaredField(part.getName());
          field.setAccessible(true);
          fields.add(field);
        }
        constructor =
            type.getConstructor(fields.stream().map(Field::getType).toArray(Class<?>[]::new));
      } catch (ReflectiveOperationException e) {
        throw new IllegalArgumentException(type + " must be public", e);
      }
    }

    Form<Object> toForm() {
      return new Form<>(this::size, this::write, this::read);
    }

    private int size(Object record) {
      int bytes = 0;
      for (int i = 0; i < forms.size(); i++) {
        bytes += forms.get(i).size.applyAsInt(part(record, i));
      }
      return bytes;
    }

    private void write(ByteBuffer out, Object record) {
      for (int i = 0; i < forms.size(); i++) {
        forms.get(i).writer.accept(out, part(record, i));
      }
    }

    private Object read(ByteBuffer in) throws ProtocolException {
      Object[] parts = new Object[forms.size()];
      for (int i = 0; i < parts.length; i++) {
        parts[i] = forms.get(i).reader.parse(in);
      }
      try {
        Object record = constructor.newInstance(parts);
        if (record instanceof Checked checked) {
          checked.check();
        }
        return record;
      } catch (ReflectiveOperationException refusedByConstructor) {
        throw malformed(String.valueOf(refusedByConstructor.getCause()));
      }
    }

    private Object part(Object record, int index) {
      try {
        return fields.get(index).get(record);
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
