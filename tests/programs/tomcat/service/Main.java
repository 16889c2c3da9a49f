package Incidents;

import jakarta.servlet.Servlet;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

// A web service that goes wrong in ordinary ways. It obeys one command for each line of input, and
// answers each with a line of JSON. tests/harness/incidents.py lists the commands.
// Its argument is the folder of the web application that it redeploys.
public class Main {
    static final int THREADS = 32;

    // A soft reference outlasts the first collection after its last use.
    static long liveBytes() {
        System.gc();
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    static String obey(String[] words, Traffic traffic, Leaks leaks) throws Exception {
        switch (words[0]) {
            case "plant":
                return "\"planted\": "
                        + traffic.plant(words[1], Integer.parseInt(words[2]), Integer.parseInt(words[3]));
            case "cure":
                leaks.cure(words[1]);
                return "";
            case "live":
                return "\"live\": " + liveBytes();
            case "load":
                traffic.start();
                return "";
            case "calm":
                return "\"in_flight\": " + traffic.stop();
            default:
                throw new IllegalArgumentException(words[0]);
        }
    }

    static void serve(Context context, String pattern, Servlet servlet) {
        Tomcat.addServlet(context, pattern, servlet);
        context.addServletMappingDecoded(pattern, pattern);
    }

    static void run(String webapp) throws Exception {
        var tomcat = new Tomcat();
        tomcat.setBaseDir(Path.of("").toAbsolutePath().toString());
        tomcat.setPort(0);
        var connector = tomcat.getConnector();
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("minSpareThreads", "" + THREADS);
        connector.setProperty("maxThreads", "" + THREADS);

        var context = tomcat.addContext("", null);
        var leaks = new Leaks(tomcat, context, webapp);
        serve(context, "/leaks/*", leaks);
        serve(context, "/load/*", new Bystander());
        tomcat.start();

        String url = "http://127.0.0.1:" + connector.getLocalPort() + "/";
        var traffic = new Traffic(url);
        System.out.println("{\"pid\": " + ProcessHandle.current().pid() + ", \"url\": \"" + url + "\"}");
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println("{" + obey(line.split(" "), traffic, leaks) + "}");
        }
    }

    // The pools' threads would keep the process alive after the input's end, or an error.
    public static void main(String[] arguments) {
        try {
            run(arguments[0]);
            System.exit(0);
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
    }
}
