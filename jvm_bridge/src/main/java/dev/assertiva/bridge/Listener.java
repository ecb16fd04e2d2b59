package dev.assertiva.bridge;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Writes a JUnit Platform run as events, into the folder that the property {@code assertiva.events} names. */
public final class Listener implements TestExecutionListener {
    private static final int LONGEST_FAILURE = 4000;
    private static final Pattern RUNNER_FRAME =
            Pattern.compile("\\s+at (\\S*/)?(java|sun|jdk|worker|org\\.(junit|gradle|apache\\.maven))\\.");
    // Surefire retries in the same process. Gradle starts another, so there the task names the execution.
    private static final String PROCESS = Long.toHexString(System.nanoTime());
    private static final AtomicBoolean RECORDING = new AtomicBoolean();
    private static final Set<String> BROKEN_CONTAINERS = ConcurrentHashMap.newKeySet();

    private final Map<String, Long> starts = new ConcurrentHashMap<>();
    private volatile Journal journal;
    private TestPlan plan;
    private long planStart;

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        String folder = System.getProperty("assertiva.events");
        // A test can launch tests of its own, which are its data and no part of the suite.
        if (folder == null || !RECORDING.compareAndSet(false, true)) {
            return;
        }
        plan = started;
        planStart = System.nanoTime();
        starts.clear();
        journal = new Journal(folder);
        String basedir = System.getProperty("basedir");
        journal.write("session", "version", 1, "runner", "junit-platform", "root", System.getProperty("user.dir"),
                "started", System.currentTimeMillis() / 1e3, "module", System.getProperty("assertiva.module", basedir),
                "execution", System.getProperty("assertiva.execution", PROCESS));
        for (TestIdentifier root : plan.getRoots()) {
            plan.getDescendants(root).forEach(this::dynamicTestRegistered);
        }
        journal.flush();
    }

    @Override
    public void testPlanExecutionFinished(TestPlan finished) {
        if (journal != null && finished == plan) {
            journal.write("end", "duration", secondsSince(planStart));
            journal.close();
            journal = null;
            RECORDING.set(false);
        }
    }

    @Override
    public void dynamicTestRegistered(TestIdentifier node) {
        if (journal != null && node.isTest()) {
            journal.write("test", "id", Names.of(plan, node));
        }
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        starts.put(node.getUniqueId(), System.nanoTime());
    }

    @Override
    public void executionSkipped(TestIdentifier node, String reason) {
        if (journal != null) {
            skipUnstarted(node, reason);
        }
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (journal == null) {
            return;
        }
        Throwable thrown = result.getThrowable().orElse(null);
        String status = result.getStatus().name();
        if (status.equals("FAILED")) {
            if (!node.isTest()) {
                BROKEN_CONTAINERS.add(node.getUniqueId());
            }
            boolean isFailedCheck = node.isTest() && thrown instanceof AssertionError;
            attempt(node, isFailedCheck ? "failed" : "error", describe(node, thrown));
        } else if (status.equals("ABORTED")) {
            String reason = thrown == null ? null : thrown.getMessage();
            if (node.isTest()) {
                attempt(node, "skipped", reason);
            } else {
                skipUnstarted(node, reason);
            }
        } else if (node.isTest() || BROKEN_CONTAINERS.remove(node.getUniqueId())) {
            attempt(node, "passed", null);
        }
    }

    /** A parameterized method that is skipped has no cases, and stands for them. */
    private void skipUnstarted(TestIdentifier node, String reason) {
        Set<TestIdentifier> children = plan.getChildren(node);
        boolean isMethod = node.getSource().orElse(null) instanceof MethodSource;
        if (node.isTest() ? !starts.containsKey(node.getUniqueId()) : isMethod && children.isEmpty()) {
            attempt(node, "skipped", reason);
        }
        children.forEach(child -> skipUnstarted(child, reason));
    }

    private void attempt(TestIdentifier node, String outcome, String failure) {
        Long start = starts.putIfAbsent(node.getUniqueId(), System.nanoTime());
        journal.write("attempt", "test", Names.of(plan, node), "outcome", outcome,
                "duration", start == null ? 0 : secondsSince(start), "failure", failure);
        // The next test may end the process.
        journal.flush();
    }

    private static String describe(TestIdentifier node, Throwable thrown) {
        StringWriter trace = new StringWriter();
        if (thrown != null) {
            thrown.printStackTrace(new PrintWriter(trace));
        }
        StringBuilder text = new StringBuilder(node.getDisplayName());
        for (String line : trace.toString().split("\\R")) {
            if (!RUNNER_FRAME.matcher(line).lookingAt()) {
                text.append('\n').append(line);
            }
        }
        return text.substring(0, Math.min(text.length(), LONGEST_FAILURE));
    }

    private static double secondsSince(long start) {
        return (System.nanoTime() - start) / 1e9;
    }
}
