import java.io.File;
import java.util.Arrays;

// Linger CLASS ARGUMENTS...: runs that class, makes the file `done`, and stays until it is removed.
// So a recorder can still read the JVM, however far a busy machine has set it back.
public class Linger {
    public static void main(String[] arguments) throws Exception {
        Object rest = Arrays.copyOfRange(arguments, 1, arguments.length);
        Class.forName(arguments[0]).getMethod("main", String[].class).invoke(null, rest);
        File done = new File("done");
        done.createNewFile();
        while (done.exists()) Thread.sleep(10);
    }
}
