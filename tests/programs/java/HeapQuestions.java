import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.graalvm.visualvm.lib.jfluid.heap.GCRoot;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaFrameGCRoot;

// VisualVM's heap reader answers each question about an HPROF file with a line of JSON:
//   retained:Class.field  the bytes that a static retains
//   locals:Class          the frames whose locals are instances of the class
//   biggest               the bytes that the biggest object retains
public class HeapQuestions {
    static Object answer(Heap heap, String question, String subject) {
        if (question.equals("biggest")) {
            return heap.getBiggestObjectsByRetainedSize(1).get(0).getRetainedSize();
        }
        if (question.equals("retained")) {
            String[] names = subject.split("\\.");
            Object value = heap.getJavaClassByName(names[0]).getValueOfStaticField(names[1]);
            return ((Instance) value).getRetainedSize();
        }
        List<String> frames = new ArrayList<>();
        for (GCRoot root : heap.getGCRoots()) {
            if (root instanceof JavaFrameGCRoot local
                    && local.getInstance().getJavaClass().getName().equals(subject)) {
                var frame = local.getThreadGCRoot().getStackTrace()[local.getFrameNumber()];
                frames.add('"' + frame.getClassName() + "." + frame.getMethodName() + '"');
            }
        }
        return frames;
    }

    public static void main(String[] arguments) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(arguments[0]));
        for (int i = 1; i < arguments.length; i++) {
            String[] parts = (arguments[i] + ":").split(":", 3);
            System.out.println(answer(heap, parts[0], parts[1]));
        }
    }
}
