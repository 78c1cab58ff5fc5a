import java.util.stream.IntStream;
import java.util.zip.Deflater;

/** Compiled and native code in threads, collections, and the faults that a JVM takes on purpose. */
public class Threads {
    static long compress(int seed) {
        byte[] data = new byte[1 << 20];
        long state = seed;
        for (int i = 0; i < data.length; i++) {
            state = state * 6364136223846793005L + 1;
            data[i] = (byte) (state >>> 61);
        }
        Deflater deflater = new Deflater();
        deflater.setInput(data);
        deflater.finish();
        while (!deflater.finished())
            deflater.deflate(new byte[1 << 16]);
        System.gc();
        return deflater.getBytesWritten();
    }

    static int recurse(int depth) {
        return recurse(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 4).parallel().mapToLong(Threads::compress).sum());
        int nulls = 0;
        for (int i = 1; i <= 2_000_000; i++) {
            try {
                (i % 500_000 == 0 ? null : "text").length();
            } catch (NullPointerException expected) {
                nulls++;
            }
        }
        System.out.println(nulls);
        try {
            recurse(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
        System.exit(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
