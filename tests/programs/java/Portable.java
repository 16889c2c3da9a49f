package Support;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;

// What the programs need of later libraries, in a form that JDK 8 has too.
public final class Portable {
    public static long pid() {
        try {
            return Long.parseLong(new File("/proc/self").getCanonicalFile().getName());
        } catch (IOException problem) {
            throw new UncheckedIOException(problem);
        }
    }

    // Three numbers: JDK 8's "1.8.0_472" gives "8.0.472", and a first release's "25" gives "25.0.0".
    public static String version() {
        String plain = System.getProperty("java.version").replaceAll("^1\\.|-.*", "");
        return String.join(".", Arrays.copyOf((plain + ".0.0").split("[._]"), 3));
    }

    public static int feature() {
        return Integer.parseInt(version().split("\\.")[0]);
    }

    public static byte[] resource(Class<?> neighbour, String name) throws IOException {
        try (InputStream file = neighbour.getResourceAsStream(name)) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            for (int next; (next = file.read()) >= 0; ) {
                bytes.write(next);
            }
            return bytes.toByteArray();
        }
    }

    public static String repeat(char letter, int count) {
        char[] letters = new char[count];
        Arrays.fill(letters, letter);
        return new String(letters);
    }
}
