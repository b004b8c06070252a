import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Random;
import java.util.function.LongUnaryOperator;

// Changing unload|deoptimise|throw|serve: a program whose code changes, or is left, while it runs.
public class Changing {
    // Its copies are named Red, Tan and Sky, and each is called only by the method of its name.
    public static class Xxx implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 5000; i++) x = x * 31 + (x >> 7);
            return x;
        }
    }

    static class Loader extends ClassLoader {
        LongUnaryOperator make(String template, String name) throws Exception {
            byte[] code = template.replace("Xxx", name).getBytes(StandardCharsets.ISO_8859_1);
            Class<?> copy = defineClass(null, code, 0, code.length);
            return (LongUnaryOperator)copy.getConstructor().newInstance();
        }
    }

    static long repeat(LongUnaryOperator work, int count) {
        long x = 1;
        for (int i = 0; i < count; i++) x = work.applyAsLong(x);
        return x;
    }

    static void red(LongUnaryOperator work) { repeat(work, 5000); }
    static void tan(LongUnaryOperator work) { repeat(work, 5000); }
    static void sky(LongUnaryOperator work) { repeat(work, 5000); }

    static void unload() throws Exception {
        String template = Files.readString(Paths.get("Changing$Xxx.class"), StandardCharsets.ISO_8859_1);
        Random random = new Random(1);
        for (int i = 0; i < 12; i++) {
            switch (random.nextInt(3)) {
            case 0: red(new Loader().make(template, "Red")); break;
            case 1: tan(new Loader().make(template, "Tan")); break;
            default: sky(new Loader().make(template, "Sky"));
            }
            System.gc();
        }
        LongUnaryOperator last = new Loader().make(template, "Red");
        for (int i = 0; i < 10; i++) red(last);
    }

    static class Base { long step(long x) { return x + 1; } }
    static class Derived extends Base { long step(long x) { return x + 2; } }
    static Base base = new Base();

    // Compiled on the assumption that Base has no subclass, which its callee then loads.
    static long hopeful(boolean isLast) { return inlined(isLast) + base.step(1); }
    static long inlined(boolean isLast) { return spoil(isLast) + 1; }

    static long spoil(boolean isLast) {
        try {
            if (isLast) Class.forName("Changing$Derived").getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
        return isLast ? repeat(new Xxx(), 20000) : 0;
    }

    static final RuntimeException failure = new RuntimeException();
    static int fall(int depth) { if (depth == 0) throw failure; return fall(depth - 1) + 1; }

    static void throwMany() {
        for (int i = 0; i < 40000; i++) {
            try { fall(12); } catch (RuntimeException caught) { continue; }
        }
    }

    static void rest() throws Exception { Thread.sleep(5); }

    // Until the file that it makes is removed.
    static void serve() throws Exception {
        repeat(new Xxx(), 5000);
        Files.createFile(Paths.get("serving"));
        while (Files.exists(Paths.get("serving"))) {
            repeat(new Xxx(), 5000);
            rest();
        }
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
        case "unload": unload(); break;
        case "deoptimise": for (int i = 20000; i >= 0; i--) hopeful(i == 0); break;
        case "throw": throwMany(); break;
        default: serve();
        }
    }
}
