package Incidents;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.catalina.startup.Tomcat;

// A web service that hangs in ordinary ways. It obeys one command for each line of input, and
// answers each with a line of JSON. tests/harness/stalls.py lists the commands.
public class Stalls extends HttpServlet {
    interface Work {
        void run() throws Exception;

        default void runOrFail() {
            try {
                run();
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }
    }

    static final Map<String, String> notes = new ConcurrentHashMap<>();
    static final Map<String, Work> actors = new ConcurrentHashMap<>();
    static final AtomicInteger rounds = new AtomicInteger();
    static String url;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        actors.get(request.getPathInfo().substring(1)).runOrFail();
        response.getWriter().print(0);
    }

    // A virtual thread has only Java's id.
    static void noteThread(String name) throws IOException {
        Thread thread = Thread.currentThread();
        thread.setName(name);
        Object id = thread.getClass().getName().equals("java.lang.VirtualThread")
                ? thread.getId()
                : Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName();
        notes.put(name, "[" + id + ", " + thread.getId() + "]");
    }

    static Thread startThread(Work work) {
        var thread = new Thread(work::runOrFail);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    // The program is compiled for a JDK that has no virtual threads.
    static Thread startVirtual(Work work) throws Exception {
        Runnable task = work::runOrFail;
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }

    static void request(String actor, boolean repeats, int pause) {
        startThread(() -> {
            do {
                Traffic.get(url + actor);
                rounds.incrementAndGet();
                Thread.sleep(pause);
            } while (repeats);
        });
    }

    // The actor serves a request. Without the faults it does so over and over.
    static void act(String name, Work work) throws Exception {
        actors.put(name, () -> {
            noteThread(name);
            work.run();
        });
        request(name, !Hangs.faulty, 20);
        await(() -> notes.containsKey(name));
    }

    // Its request hands the work to a virtual thread, and does not wait for a faulty one.
    static void actVirtually(String name, Work work) throws Exception {
        boolean waits = !Hangs.faulty;
        actors.put(name, () -> {
            Thread thread = startVirtual(() -> {
                noteThread(name);
                work.run();
            });
            if (waits) {
                thread.join();
            }
        });
        request(name, waits, 20);
        await(() -> notes.containsKey(name));
    }

    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(5);
        }
    }

    static void obey(String[] words) throws Exception {
        switch (words[0]) {
            case "hang":
            case "sound":
                Hangs.faulty = words[0].equals("hang");
                for (int i = 1; i < words.length; i++) {
                    Hangs.ALL.get(words[i]).run();
                }
                break;
            case "await":
                Backlog.chain();
                break;
            case "starve":
                Backlog.starve();
                break;
            case "park":
                Backlog.park(Integer.parseInt(words[1]));
                break;
            case "wander":
                Backlog.wander(List.of(words).subList(1, words.length));
                break;
            case "pin":
                Backlog.pin();
                break;
            case "resume":
                Backlog.resume();
                break;
            case "safepoint":
                Backlog.holdUpSafepoint();
                break;
            case "count":
                notes.put("rounds", "" + rounds);
                notes.put("workers", "" + Backlog.PRICING.getPoolSize());
                notes.put("queued", "" + Backlog.PRICING.getQueue().size());
                break;
            default:
                throw new IllegalArgumentException(words[0]);
        }
    }

    static void run() throws Exception {
        var tomcat = new Tomcat();
        tomcat.setBaseDir(Path.of("").toAbsolutePath().toString());
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Main.serve(tomcat.addContext("", null), "/*", new Stalls());
        tomcat.start();
        url = "http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/";
        actors.put("ping", () -> {});
        request("ping", true, 5);
        notes.put("pid", "" + ProcessHandle.current().pid());
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = "count"; line != null; line = input.readLine()) {
            obey(line.split(" "));
            System.out.println(notes.entrySet().stream()
                    .map(note -> "\"" + note.getKey() + "\": " + note.getValue())
                    .collect(Collectors.joining(", ", "{", "}")));
        }
    }

    public static void main(String[] arguments) {
        try {
            run();
            System.exit(0);
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
    }
}
