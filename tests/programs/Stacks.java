import java.io.PrintWriter;
import java.lang.StackWalker.StackFrame;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;

// Stacks MILLISECONDS [virtual]: makes calls of every kind for that much CPU time. In the first
// round it notes the stacks that Java itself sees, which it writes to expected.txt.
public class Stacks {
    static final Set<String> seen = new TreeSet<>();
    static boolean isNoting = true;
    static final byte[] from = new byte[32768], to = new byte[32768];
    static final String text = "ab".repeat(500) + "needle";
    static final Shape[] shapes = { new Circle(), new Square(), new Star() };
    static final RuntimeException failure = new RuntimeException();
    static MessageDigest digest;
    static volatile Object kept;

    static void note() {
        List<StackFrame> frames = StackWalker.getInstance().walk(s -> s.collect(Collectors.toList()));
        List<String> names = new ArrayList<>();
        for (StackFrame frame : frames.subList(1, frames.size())) {
            if (frame.getClassName().startsWith("Stacks"))
                names.add(frame.getClassName() + "." + frame.getMethodName() + ":"
                          + Math.max(frame.getLineNumber(), 0));
        }
        Collections.reverse(names);
        seen.add(String.join(";", names));
    }

    // The JVM cannot count these 63 rounds, so it keeps a safepoint among them. Without one, the samples
    // of an inlined copy would nearly all go to its caller.
    static long leaf(long x) {
        if (isNoting) note();
        for (x = x << 6 | 11; (x & 63) != 0;) x = x * 0x5DEECE66DL + 11;
        return x;
    }

    interface Shape { long area(long x); }
    static class Circle implements Shape { public long area(long x) { return tiny(x); } }
    static class Square implements Shape { public long area(long x) { return tiny(x) + 1; } }
    static class Star implements Shape { public long area(long x) { return tiny(x) + 2; } }

    static long tiny(long x) {
        if (isNoting) note();
        return x + 1;
    }

    // Mostly prologues, epilogues and the stubs of virtual calls.
    static long dispatch(long x) {
        for (int i = 0; i < 60; i++) x = shapes[i % 3].area(x);
        return x;
    }

    static long inner(long x) { return leaf(x) + 1; }
    static long outer(long x) { return inner(x) + 1; }
    static long recurse(int depth, long x) { return depth == 0 ? leaf(x) : recurse(depth - 1, x) + 1; }

    // The test keeps this one from being compiled. Its arguments do not fit in registers.
    static long interpreted(long a, long b, long c, long d, long e, long f, long g, long h) {
        long local = a + b;
        return wide(local, b, c, d, e, f, g, h);
    }

    static long wide(long a, long b, long c, long d, long e, long f, long g, long h) {
        return leaf(a + b + c + d + e + f + g + h);
    }

    static long intrinsics(long x) {
        if (isNoting) note();
        System.arraycopy(from, 0, to, 1, 32000 + (int)(x & 7));
        digest.update(to, 0, 192);
        kept = new long[16 + (int)(x & 7)];
        return x + text.indexOf("needle") + (long)Math.log(x & 1023 | 1);
    }

    static native long intoC(long x);
    static long fromC(long x) { return leaf(x); }

    static synchronized long fail(long x) {
        leaf(x);
        throw failure;
    }

    static long recover(long x) {
        try {
            return fail(x);
        } catch (RuntimeException caught) {
            return x + 1;
        }
    }

    static long round(long x, int i) {
        LongUnaryOperator lambda = y -> leaf(y);
        x = dispatch(x);
        x = outer(x);
        x = recurse(5, x);
        x = interpreted(x, 1, 2, 3, 4, 5, 6, 7);
        x = intrinsics(x);
        x = intoC(x);
        x = lambda.applyAsLong(x);
        return i % 64 == 0 ? recover(x) : x;
    }

    static native long cpuTime();

    static void run(long milliseconds) {
        long x = 1, start = cpuTime();
        for (int i = 0; i % 256 != 0 || cpuTime() - start < milliseconds * 1000000; i++) {
            x = round(x, i);
            isNoting = false;
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.load(System.getProperty("user.dir") + "/libstacks.so");
        digest = MessageDigest.getInstance("SHA-256");
        Runnable job = () -> run(Long.parseLong(arguments[0]));
        if (arguments.length == 1)
            job.run();
        else
            ((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, job)).join();
        try (PrintWriter out = new PrintWriter("expected.txt")) {
            seen.forEach(out::println);
        }
    }
}
