package org.apache.spark.sql.rpmem.index;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.rpmem.command.Statement;
import org.apache.spark.sql.rpmem.command.StatementText;
import org.apache.spark.sql.rpmem.index.IndexFolder.Generation;
import org.apache.spark.sql.rpmem.index.IndexManifest.IndexedFile;
import org.apache.spark.sql.types.StructType;

/** Parses and runs {@code CREATE}, {@code REFRESH}, {@code SHOW} and {@code DROP OINDEX}. */
public record IndexStatements(IndexCatalog catalog) {
  private interface Change {
    void apply(IndexedTable table, Map<String, Generation> indexes) throws IOException;
  }

  public Optional<Statement> parse(StatementText text) {
    if (text.begins(
        "CREATE OINDEX", "[IF NOT EXISTS] name ON table (column, ...) [USING BTREE or BITMAP]")) {
      return Optional.of(create(text));
    } else if (text.begins("REFRESH OINDEX", "[name] ON table")) {
      return Optional.of(refresh(text));
    } else if (text.begins("DROP OINDEX", "[IF EXISTS] name ON table")) {
      return Optional.of(drop(text));
    } else if (text.begins("SHOW OINDEX", "FROM table")) {
      if (!text.accept("IN") && !text.accept("ON")) {
        text.expect("FROM");
      }
      return Optional.of(new Show(text.table()));
    }
    return Optional.empty();
  }

  private Statement create(StatementText text) {
    boolean mayExist = text.accept("IF NOT EXISTS");
    String name = name(text);
    String tableName = text.table();
    List<String> columns = new ArrayList<>();
    text.expect("(");
    do {
      columns.add(text.identifier());
    } while (text.accept(","));
    text.expect(")");
    IndexType type = text.accept("USING") ? type(text) : IndexType.BTREE;
    return change(
        tableName,
        (table, indexes) -> {
          if (!indexes.containsKey(name)) {
            new IndexBuilder(table, name, type, columns).build(Optional.empty());
          } else if (!mayExist) {
            throw new IllegalArgumentException(
                "%s has an index %s already. Refresh it, drop it, or choose another name."
                    .formatted(tableName, name));
          }
        });
  }

  private Statement refresh(StatementText text) {
    Optional<String> name = text.accept("ON") ? Optional.empty() : Optional.of(name(text));
    String tableName = text.table();
    return change(
        tableName,
        (table, indexes) -> {
          name.ifPresent(one -> require(one, tableName, indexes));
          for (String each : name.map(Set::of).orElse(indexes.keySet())) {
            IndexManifest index = table.folder().read(indexes.get(each));
            new IndexBuilder(table, each, index.type(), index.columnNames())
                .build(Optional.of(indexes.get(each)));
          }
        });
  }

  private Statement drop(StatementText text) {
    boolean mayLack = text.accept("IF EXISTS");
    String name = name(text);
    String tableName = text.table();
    return change(
        tableName,
        (table, indexes) -> {
          table.folder().delete(name, any -> true);
          if (!mayLack) {
            require(name, tableName, indexes);
          }
        });
  }

  private Statement change(String tableName, Change change) {
    return session -> {
      IndexedTable table = IndexedTable.resolve(session, tableName);
      try {
        change.apply(table, table.folder().current());
      } finally {
        catalog.forget(table.location());
      }
      return List.of();
    };
  }

  private static void require(String name, String table, Map<String, Generation> indexes) {
    if (!indexes.containsKey(name)) {
      throw new IllegalArgumentException(
          "%s has no index %s. It has %s."
              .formatted(
                  table, name, indexes.isEmpty() ? "none" : String.join(", ", indexes.keySet())));
    }
  }

  /** Takes the {@code ON} after it too. A name becomes a part of a path. */
  private static String name(StatementText text) {
    String name = text.identifier().toLowerCase(Locale.ROOT);
    if (!name.matches("\\w{1,128}")) {
      throw new IllegalArgumentException(
          "'%s' cannot name an index. Use up to 128 ASCII letters, digits and underscores."
              .formatted(name));
    }
    text.expect("ON");
    return name;
  }

  private static IndexType type(StatementText text) {
    return Arrays.stream(IndexType.values())
        .filter(type -> text.accept(type.name()))
        .findFirst()
        .orElseThrow(() -> text.error("BTREE or BITMAP"));
  }

  private record Show(String tableName) implements Statement {
    @Override
    public StructType schema() {
      return StructType.fromDDL(
          "name STRING, type STRING, columns STRING, indexed_files INT, unindexed_files INT,"
              + " size_bytes BIGINT");
    }

    @Override
    public List<Row> run(SparkSession session) throws IOException {
      IndexedTable table = IndexedTable.resolve(session, tableName);
      Set<IndexedFile> files = new HashSet<>();
      table.files().forEach((path, version) -> files.add(IndexedFile.of(path, version)));
      List<Row> rows = new ArrayList<>();
      for (Generation generation : table.folder().current().values()) {
        IndexManifest index = table.folder().read(generation);
        boolean usable =
            new IndexSearch(
                    new IndexReader(index, table.folder().parts(generation)),
                    table.relation(),
                    table.conf())
                .hasAllColumns();
        int indexed = usable ? (int) index.files().stream().filter(files::contains).count() : 0;
        rows.add(
            RowFactory.create(
                index.name(),
                index.type().name(),
                String.join(", ", index.columnNames()),
                indexed,
                files.size() - indexed,
                index.parts().stream().mapToLong(IndexManifest.Part::bytes).sum()));
      }
      return rows;
    }
  }
}
