import hwprof.Region;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Marks two regions whose page faults are known: a first write to a private page makes one. */
public class Marked {
    private static final int STEP = 1 << 16; // At least a page on any machine.

    private static void touch(String name, int pages) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(name, "rw")) {
            ByteBuffer memory =
                    file.getChannel().map(FileChannel.MapMode.PRIVATE, 0, (long) pages * STEP);
            try (Region region = Region.start(name)) {
                for (int i = 0; i < pages; i++) {
                    memory.put(i * STEP, (byte) 1);
                }
            }
        }
    }

    public static void main(String[] arguments) throws IOException {
        touch("warm-up", 10);
        touch("few", 300);
        touch("many", 900);
        System.out.println("active=" + Region.isActive());
    }
}
