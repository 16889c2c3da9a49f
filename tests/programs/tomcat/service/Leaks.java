package Incidents;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

// The servlet that leaks, and the cure of each leak, which empties its holder and nothing else.
final class Leaks extends HttpServlet {
    private final Tomcat tomcat;
    private final Context context;
    private final Deployer deployer;
    private final Catalog catalog = new Catalog();
    private final Quotes quotes = new Quotes();
    private final Rates rates = new Rates();
    private final Ticker ticker = new Ticker();
    private final Mailer mailer = new Mailer();
    private final Heartbeats heartbeats = new Heartbeats();
    private final Importer importer = new Importer();
    private List<Visit> visits = new LinkedList<>();

    Leaks(Tomcat tomcat, Context context, String webapp) {
        this.tomcat = tomcat;
        this.context = context;
        deployer = new Deployer(tomcat, webapp);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws ServletException {
        String leak = request.getPathInfo().substring(1);
        int first = Integer.parseInt(request.getParameter("first"));
        int count = Integer.parseInt(request.getParameter("count"));
        try {
            if (leak.equals("thread-local")) {
                Tracer.awaitEveryThread();
            }
            for (int id = first; id < first + count; id++) {
                grow(leak, id, request);
            }
            response.getWriter().print(count);
        } catch (Exception error) {
            throw new ServletException(error);
        }
    }

    private synchronized void grow(String leak, int id, HttpServletRequest request) throws Exception {
        switch (leak) {
            case "static-map":
                PriceBook.byCode.put("code " + id, new Product(id));
                break;
            case "bean-field":
                catalog.items.add(new Product(id));
                break;
            case "second-field":
                catalog.reviews.put(id, new Review(id));
                break;
            case "servlet-field":
                visits.add(new Visit(id));
                break;
            case "cache":
                quotes.find(id);
                break;
            case "soft-table":
                rates.add(id);
                break;
            case "listeners":
                ticker.listeners.add(new Widget(id));
                break;
            case "sessions":
                request.getSession().setAttribute("cart", new Cart(id));
                break;
            case "thread-local":
                Tracer.SPANS.get().add(new Span(id));
                break;
            case "executor-queue":
                mailer.post(new Mail(id));
                break;
            case "scheduled-tasks":
                heartbeats.start(new Heartbeat(id));
                break;
            case "local":
                importer.offer(id);
                break;
            case "redeploys":
                deployer.redeploy();
                break;
            default:
                throw new IllegalArgumentException(leak);
        }
    }

    synchronized void cure(String leak) throws Exception {
        switch (leak) {
            case "static-map":
                PriceBook.byCode = new HashMap<>();
                break;
            case "bean-field":
                catalog.items = new ArrayList<>();
                break;
            case "second-field":
                catalog.reviews.clear();
                break;
            case "servlet-field":
                visits = new LinkedList<>();
                break;
            case "cache":
                quotes.reset();
                break;
            case "soft-table":
                rates.table = new HashMap<>();
                break;
            case "listeners":
                ticker.listeners.clear();
                break;
            case "sessions":
                List.of(context.getManager().findSessions()).forEach(each -> each.expire());
                break;
            case "thread-local":
                Tracer.removeFromEach(tomcat.getConnector().getProtocolHandler().getExecutor());
                break;
            case "executor-queue":
                mailer.pool.getQueue().clear();
                break;
            case "scheduled-tasks":
                heartbeats.scheduler.getQueue().clear();
                break;
            case "local":
                importer.flush();
                break;
            case "redeploys":
                Hooks.onShutdown = new ArrayList<>();
                break;
            default:
                throw new IllegalArgumentException(leak);
        }
    }
}
