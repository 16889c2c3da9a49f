package Incidents;

import jakarta.servlet.ServletException;
import java.util.ArrayList;
import java.util.List;
import org.apache.catalina.startup.Tomcat;

// The server's class outlives the web applications, which add to it and never remove.
public final class Hooks {
    static List<Runnable> onShutdown = new ArrayList<>();

    public static void add(Runnable hook) {
        onShutdown.add(hook);
    }
}

final class Deployer {
    private final Tomcat tomcat;
    private final String webapp;

    Deployer(Tomcat tomcat, String webapp) {
        this.tomcat = tomcat;
        this.webapp = webapp;
    }

    // Deploys the application with a loader of its own, starts its servlet, and undeploys it.
    void redeploy() throws ServletException {
        var context = tomcat.addContext("/shop", webapp);
        Tomcat.addServlet(context, "shop", "Shop.ShopServlet").load();
        tomcat.getHost().removeChild(context);
    }
}
