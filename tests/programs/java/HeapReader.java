import java.io.File;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;
import org.graalvm.visualvm.lib.jfluid.heap.ObjectArrayInstance;
import org.graalvm.visualvm.lib.jfluid.heap.PrimitiveArrayInstance;

// What VisualVM's heap reader finds in an HPROF file of App, as JSON.
public class HeapReader {
    static Instance follow(Instance from, String field) {
        return (Instance) from.getValueOfField(field);
    }

    public static void main(String[] arguments) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(arguments[0]));
        Map<String, Integer> counts = new TreeMap<>();
        for (JavaClass each : heap.getAllClasses()) {
            if (each.getInstancesCount() > 0) {
                counts.merge(each.getName(), each.getInstancesCount(), Integer::sum);
            }
        }
        Instance orders = (Instance) heap.getJavaClassByName("App").getValueOfStaticField("orders");
        Instance order = ((ObjectArrayInstance) follow(orders, "elementData")).getValues().get(7);
        Instance name = follow(follow(follow(order, "customer"), "name"), "value");
        System.out.printf(
            "{\"total\": %s, \"name_length\": %d, \"is_rooted\": %b, \"counts\": {%s}}%n",
            order.getValueOfField("total"),
            ((PrimitiveArrayInstance) name).getLength(),
            order.getNearestGCRootPointer() != null,
            counts.entrySet().stream()
                .map(each -> "\"" + each.getKey() + "\": " + each.getValue())
                .collect(Collectors.joining(", ")));
    }
}
