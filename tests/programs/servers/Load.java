package Views;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.net.Socket;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/**
 * This service keeps its own Tomcat and Jetty busy with requests for a catalogue. It reports once it
 * is warm. The command `record` starts the flight recorder, and `report` answers with how often that
 * has found each method running.
 */
public class Load {
    static final Pattern WORD = Pattern.compile("[a-z]+\\d*");
    static final AtomicLong served = new AtomicLong();

    static void writeCatalogue(Map<String, String[]> query, Writer out) throws IOException {
        var items = new TreeMap<String, Integer>();
        for (var words = WORD.matcher(query.get("q")[0]); words.find(); ) {
            for (int size = 0; size < 40; size++) {
                items.merge(words.group() + "-" + size, size, Integer::sum);
            }
        }
        var body = new StringBuilder();
        items.forEach((name, count) -> body.append(String.format("{\"%s\": %d},", name, count)));
        try {
            byte[] tag = MessageDigest.getInstance("SHA-256").digest(body.toString().getBytes());
            out.write(body + HexFormat.of().formatHex(tag) + "\0");
        } catch (NoSuchAlgorithmException missing) {
            throw new IOException(missing);
        }
        served.incrementAndGet();
    }

    static int startTomcat() throws Exception {
        var tomcat = new Tomcat();
        tomcat.setBaseDir("..");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("maxKeepAliveRequests", "-1");
        var context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "all", new jakarta.servlet.http.HttpServlet() {
            @Override
            protected void doGet(jakarta.servlet.http.HttpServletRequest request,
                                 jakarta.servlet.http.HttpServletResponse response) throws IOException {
                response.setBufferSize(1 << 16);
                writeCatalogue(request.getParameterMap(), response.getWriter());
            }
        });
        context.addServletMappingDecoded("/*", "all");
        tomcat.start();
        return tomcat.getConnector().getLocalPort();
    }

    static int startJetty() throws Exception {
        var server = new Server();
        var connector = new ServerConnector(server, 0, 1);
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        new ServletContextHandler(server, "/").addServlet(new ServletHolder(new javax.servlet.http.HttpServlet() {
            @Override
            protected void doGet(javax.servlet.http.HttpServletRequest request,
                                 javax.servlet.http.HttpServletResponse response) throws IOException {
                response.setBufferSize(1 << 16);
                writeCatalogue(request.getParameterMap(), response.getWriter());
            }
        }), "/*");
        server.start();
        return connector.getLocalPort();
    }

    static void browse(int port) {
        String query = URLEncoder.encode("red7 shoes, blue coats & warm hats42 for tall people in winter",
                                         StandardCharsets.UTF_8);
        byte[] request = ("GET /items?q=" + query + " HTTP/1.1\r\nHost: shop\r\nAccept: */*\r\n\r\n").getBytes();
        try (var socket = new Socket("127.0.0.1", port)) {
            socket.setTcpNoDelay(true);
            var input = new BufferedInputStream(socket.getInputStream());
            byte[] answer = new byte[1 << 16];
            while (true) {
                socket.getOutputStream().write(request);
                for (int size = 0; size == 0 || answer[size - 1] != 0; ) {
                    size = input.read(answer);
                }
            }
        } catch (IOException | RuntimeException problem) {
            problem.printStackTrace();
            System.exit(1);
        }
    }

    static String report(Recording recording) throws IOException {
        Path file = Path.of("load.jfr");
        recording.stop();
        recording.dump(file);
        var counts = new TreeMap<String, Integer>();
        var places = new TreeMap<Long, String>();
        for (var event : RecordingFile.readAllEvents(file)) {
            if (event.getStackTrace() == null || event.getStackTrace().getFrames().isEmpty()) {
                continue;
            }
            var frame = event.getStackTrace().getFrames().get(0);
            String name = frame.getMethod().getType().getName() + "." + frame.getMethod().getName();
            // The recorder finds a thread again and again while that waits for a processor.
            String place = name + frame.getBytecodeIndex();
            if (!place.equals(places.put(event.getThread("sampledThread").getId(), place))) {
                counts.merge('"' + name + '"', 1, Integer::sum);
            }
        }
        return counts.toString().replace('=', ':');
    }

    public static void main(String[] arguments) throws Exception {
        for (int port : new int[] {startTomcat(), startJetty()}) {
            new Thread(() -> browse(port)).start();
        }
        // The first recording makes the JVM give up its compiled code.
        try (var first = new Recording()) {
            first.start();
        }
        while (served.get() < 4000) {
            Thread.sleep(50);
        }
        var recording = new Recording();
        recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(2));
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = ""; line != null; line = input.readLine()) {
            if (line.equals("record")) {
                recording.start();
            }
            System.out.println(line.equals("report") ? report(recording) : "{}");
        }
        System.exit(0);
    }
}
