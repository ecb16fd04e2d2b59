package dev.assertiva.bridge;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Names a test {@code shop.CartTest::total[2]}. Cases go by number, as their display names can change or repeat. */
final class Names {
    // JUnit counts cases from 1, and TestNG from 0.
    private static final Pattern CASE_NUMBER = Pattern.compile("(:#|\\[invoc:)(\\d+)]$");
    private static final Map<String, String> BY_UNIQUE_ID = new HashMap<>();
    private static final Map<String, Integer> USES = new HashMap<>();

    private Names() {}

    static synchronized String of(TestPlan plan, TestIdentifier node) {
        String known = BY_UNIQUE_ID.get(node.getUniqueId());
        if (known == null) {
            String name = compose(plan, node);
            // Overloaded methods, and a class that is also in a suite, would otherwise pass for retries.
            int uses = USES.merge(name, 1, Integer::sum);
            known = uses == 1 ? name : name + "[#" + uses + "]";
            BY_UNIQUE_ID.put(node.getUniqueId(), known);
        }
        return known;
    }

    private static String compose(TestPlan plan, TestIdentifier node) {
        Deque<TestIdentifier> lineage = new ArrayDeque<>();
        for (TestIdentifier at = node; at != null; at = plan.getParent(at).orElse(null)) {
            lineage.push(at);
        }
        String owner = lineage.pop().getDisplayName();
        List<String> titles = new ArrayList<>();
        List<String> cases = new ArrayList<>();
        for (TestIdentifier at : lineage) {
            TestSource source = at.getSource().orElse(null);
            Matcher number = CASE_NUMBER.matcher(at.getUniqueId());
            if (number.find()) {
                cases.add(String.valueOf(Long.parseLong(number.group(2)) + (number.group(1).equals(":#") ? 0 : 1)));
            } else if (source instanceof MethodSource) {
                owner = ((MethodSource) source).getClassName();
                String method = ((MethodSource) source).getMethodName();
                // JUnit 4 gives a case no number of its own, only a name such as total[0].
                String reported = at.getLegacyReportingName();
                titles.clear();
                titles.add(reported.startsWith(method + "[") ? reported : method);
            } else if (source instanceof ClassSource && !isInside(owner, (ClassSource) source, at)) {
                owner = ((ClassSource) source).getClassName();
                titles.clear();
            } else {
                titles.add(at.getDisplayName());
            }
        }
        titles.add(0, owner);
        return String.join("::", titles) + (cases.isEmpty() ? "" : "[" + String.join("-", cases) + "]");
    }

    /** Engines whose tests are not methods give each of them its class as source. */
    private static boolean isInside(String owner, ClassSource source, TestIdentifier node) {
        return owner.equals(source.getClassName()) && !node.getLegacyReportingName().equals(owner);
    }
}
