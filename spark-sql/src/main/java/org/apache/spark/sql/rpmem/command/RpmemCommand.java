package org.apache.spark.sql.rpmem.command;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.spark.shuffle.rpmem.compat.Scala212Command;
import org.apache.spark.shuffle.rpmem.compat.ScalaSeqs;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.types.DataTypeUtils$;
import org.apache.spark.sql.execution.command.ExternalCommandExecutor;
import scala.collection.immutable.Seq;

/**
 * Runs a {@link Statement} as Spark runs its own commands. Java cannot mix in Scala's traits for
 * both Scalas, so it extends a command that has them.
 */
public final class RpmemCommand extends ExternalCommandExecutor implements Scala212Command {
  private static final long serialVersionUID = 1L;

  private final transient Statement statement;
  private final transient Seq<Attribute> output;

  public RpmemCommand(String text, Statement statement) {
    super(null, text, new scala.collection.immutable.HashMap<>());
    this.statement = statement;
    output =
        ScalaSeqs.of(
            ScalaSeqs.<Attribute>toList(
                ScalaSeqs.call(DataTypeUtils$.MODULE$, "toAttributes", statement.schema())));
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public Seq<Row> run(SparkSession session) {
    try {
      return ScalaSeqs.of(statement.run(session));
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  @Override
  public String argString(int maxFields) {
    return command();
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? command() : statement;
  }
}
