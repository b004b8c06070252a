package hwprof;

import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.Paths;

/**
 * A part of a program that {@code hwprof stat -m} counts. Without hwprof it does nothing.
 *
 * <pre>
 * try (Region region = Region.start("parse")) {
 *     parse();
 * }
 * </pre>
 *
 * The operating system's thread that starts a region must close it.
 */
public final class Region implements AutoCloseable {
    private static final boolean ACTIVE = System.getenv("HWPROF_MARKERS") != null && load();
    private static final Region IDLE = new Region(null);

    /** UTF-8 with a final NUL, or null once there is nothing to stop. */
    private byte[] name;

    private Region(byte[] name) {
        this.name = name;
    }

    /** Whether regions are being counted. */
    public static boolean isActive() {
        return ACTIVE;
    }

    /** Starts a region, whose name has 1 to 127 bytes of UTF-8. */
    public static Region start(String name) {
        if (!ACTIVE) {
            return IDLE;
        }
        String terminated = name == null ? "\0" : name.concat("\0");
        Region region = new Region(terminated.getBytes(StandardCharsets.UTF_8));
        mark(region.name, true);
        return region;
    }

    /** Stops the region. Closing it again does nothing. */
    @Override
    public void close() {
        if (name != null) {
            mark(name, false);
            name = null;
        }
    }

    private static boolean load() {
        try {
            System.loadLibrary("hwprof-jni");
            return attached();
        } catch (UnsatisfiedLinkError notOnLibraryPath) {
            return loadBesideJar();
        }
    }

    private static boolean loadBesideJar() {
        try {
            Path jar = Paths.get(
                    Region.class.getProtectionDomain().getCodeSource().getLocation().toURI());
            System.load(jar.resolveSibling("libhwprof-jni.so").toString());
            return attached();
        } catch (UnsatisfiedLinkError | URISyntaxException | RuntimeException notFound) {
            return false; // hwprof reports that nothing loaded the library.
        }
    }

    private static native boolean attached();

    private static native void mark(byte[] name, boolean starts);
}
