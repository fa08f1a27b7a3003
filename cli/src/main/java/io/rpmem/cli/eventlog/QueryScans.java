package io.rpmem.cli.eventlog;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/** The tables of Parquet and ORC files that a query's plan scans, by the hashes of their paths. */
@JsonDeserialize(using = QueryScans.Parser.class)
public record QueryScans(Set<Integer> tables) {
  /** A plan may be too deep for recursion, and its texts too long to keep. */
  static final class Parser extends JsonDeserializer<QueryScans> {
    @Override
    public QueryScans deserialize(JsonParser json, DeserializationContext context)
        throws IOException {
      Set<Integer> tables = new HashSet<>();
      String location = null;
      boolean isColumnar = false;
      for (int depth = json.currentToken().isStructStart() ? 1 : 0; depth > 0; ) {
        JsonToken token = json.nextToken();
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (token == JsonToken.VALUE_STRING && "Location".equals(json.currentName())) {
          location = json.getText();
        } else if (token == JsonToken.VALUE_STRING && "Format".equals(json.currentName())) {
          isColumnar = Set.of("Parquet", "ORC").contains(json.getText());
        } else if (token == JsonToken.END_OBJECT) {
          if (isColumnar && location != null) {
            // Such as InMemoryFileIndex(2 paths)[file:/t/p=1, file:/t/p=2].
            tables.add(
                location.replaceFirst("^[^\\[]*\\[", "").split("/[^/]*=|, |]", 2)[0].hashCode());
          }
          location = null;
          isColumnar = false;
        }
      }
      return new QueryScans(tables);
    }
  }
}
