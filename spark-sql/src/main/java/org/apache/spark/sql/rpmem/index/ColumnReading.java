package org.apache.spark.sql.rpmem.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.TimestampType;

/** Describes all that decides which values Spark finds in a file's column, apart from its bytes. */
final class ColumnReading {
  /** A column's default value, and its id in Parquet. */
  private static final List<String> METADATA = List.of("EXISTS_DEFAULT", "parquet.field.id");

  private static final List<String> FLAGS =
      List.of("spark.sql.caseSensitive", "spark.sql.parquet.fieldId.read.enabled");

  private static final List<String> CALENDARS = List.of("datetimeRebaseMode", "int96RebaseMode");

  private ColumnReading() {}

  static boolean isSupported(HadoopFsRelation relation) {
    return relation.fileFormat().getClass() == ParquetFileFormat.class || isOrc(relation);
  }

  /** An index is of use only to a scan that reads its column as it was read then. */
  static String of(HadoopFsRelation relation, StructField column, Configuration hadoop) {
    SQLConf session = relation.sparkSession().sessionState().conf();
    List<String> facts =
        new ArrayList<>(List.of(relation.fileFormat().toString(), column.dataType().json()));
    METADATA.stream()
        .filter(column.metadata()::contains)
        .forEach(key -> facts.add(key + "=" + column.metadata().map().apply(key)));
    FLAGS.stream()
        .filter(key -> Boolean.parseBoolean(session.getConfString(key).strip()))
        .forEach(facts::add);
    if (isOrc(relation)) {
      // Hive's ORC files may have no names for their columns.
      facts.add("column " + relation.dataSchema().fieldIndex(column.name()));
      facts.add("positional " + hadoop.getBoolean("orc.force.positional.evolution", false));
    }
    if (column.dataType() instanceof DateType || column.dataType() instanceof TimestampType) {
      for (String option : CALENDARS) {
        String mode =
            option(relation, option)
                .orElse(session.getConfString("spark.sql.parquet." + option + "InRead"));
        if (mode.strip().equalsIgnoreCase("LEGACY")) {
          facts.add(option);
        }
      }
    }
    if (column.dataType() instanceof TimestampType) {
      // ORC, and Parquet files of older writers, are read in a time zone.
      facts.add(TimeZone.getDefault().getID());
      if (session.isParquetINT96TimestampConversion()) {
        facts.add(session.sessionLocalTimeZone());
      }
    }
    if (IndexKey.isCollated(column.dataType())) {
      facts.add("Spark " + relation.sparkSession().version());
    }
    return String.join("; ", facts);
  }

  /** Throws if a build could miss rows, or would show what the table hides. */
  static void requireBuildable(HadoopFsRelation relation, Configuration hadoop) {
    SQLConf session = relation.sparkSession().sessionState().conf();
    if (option(relation, "ignoreCorruptFiles")
        .map(Boolean::parseBoolean)
        .orElse(session.ignoreCorruptFiles())) {
      throw new IllegalArgumentException(
          "An index has to read every row. Turn off spark.sql.files.ignoreCorruptFiles, and the"
              + " table's option of that name, while it is built.");
    }
    for (String key : List.of("parquet.crypto.factory.class", "orc.encrypt")) {
      if (hadoop.get(key) != null) {
        throw new IllegalArgumentException(
            "An index holds its columns' values in the clear, so none is built while %s is set."
                .formatted(key));
      }
    }
  }

  private static boolean isOrc(HadoopFsRelation relation) {
    return relation.fileFormat().getClass() == OrcFileFormat.class;
  }

  private static Optional<String> option(HadoopFsRelation relation, String name) {
    for (var rest = relation.options().iterator(); rest.hasNext(); ) {
      var option = rest.next();
      if (option._1().equalsIgnoreCase(name)) {
        return Optional.of(option._2());
      }
    }
    return Optional.empty();
  }
}
