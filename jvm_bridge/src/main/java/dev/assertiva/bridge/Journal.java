package dev.assertiva.bridge;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** One JSON object a line, in a new file. It needs no library, as it shares the class path of the tests. */
final class Journal {
    private final PrintWriter lines;

    Journal(String folder) {
        try {
            Path parent = Files.createDirectories(Paths.get(folder));
            lines = new PrintWriter(Files.newBufferedWriter(Files.createTempFile(parent, "events-", ".jsonl")));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** {@code fields} are names and values in turn. A null value is left out. */
    synchronized void write(String event, Object... fields) {
        StringBuilder line = quote(new StringBuilder("{\"event\":"), event);
        for (int at = 0; at < fields.length; at += 2) {
            Object value = fields[at + 1];
            if (value != null) {
                quote(line.append(','), (String) fields[at]).append(':');
                if (value instanceof Number) {
                    line.append(value);
                } else {
                    quote(line, value.toString());
                }
            }
        }
        lines.append(line.append("}\n"));
    }

    synchronized void flush() {
        lines.flush();
    }

    synchronized void close() {
        lines.close();
    }

    private static StringBuilder quote(StringBuilder line, String text) {
        line.append('"');
        text.codePoints().forEach(point -> {
            if (point < ' ' || point == '"' || point == '\\') {
                line.append("\\u").append(Integer.toHexString(0x10000 | point), 1, 5);
            } else {
                // Half of a surrogate pair cannot be written as UTF-8.
                line.appendCodePoint(Character.getType(point) == Character.SURROGATE ? 0xFFFD : point);
            }
        });
        return line.append('"');
    }
}
