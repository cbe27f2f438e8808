// Keeps one SystemDS alive for many scripts, as a start costs far more than a small script does.
// Reads the name of a script from each line of stdin, runs it, and then prints the line given as the argument.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.sysds.api.DMLScript;

public class Resident {
  public static void main(String[] arguments) throws Exception {
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String script; (script = requests.readLine()) != null; ) {
      try {
        DMLScript.executeScript(new String[] {"-f", script, "-exec", "singlenode"});
      } catch (Throwable error) {
        while (error.getCause() != null) error = error.getCause();
        System.out.println("@failed " + error);
      }
      System.out.println(arguments[0]);
    }
    System.exit(0);
  }
}
