package Shop;

import Incidents.Hooks;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import java.util.stream.Stream;

final class Template {
    final byte[] text = new byte[1500];
}

final class Cleanup implements Runnable {
    @Override
    public void run() {}
}

// The web application. Its hook has no fields, and holds the templates only through its loader.
public class ShopServlet extends HttpServlet {
    static final List<Template> TEMPLATES = List.of(Stream.generate(Template::new).limit(250).toArray(Template[]::new));

    @Override
    public void init() {
        Hooks.add(new Cleanup());
    }
}
