package org.junit.platform.launcher;

import org.junit.platform.engine.TestExecutionResult;

public interface TestExecutionListener {
    void testPlanExecutionStarted(TestPlan plan);
    void testPlanExecutionFinished(TestPlan plan);
    void dynamicTestRegistered(TestIdentifier node);
    void executionStarted(TestIdentifier node);
    void executionSkipped(TestIdentifier node, String reason);
    void executionFinished(TestIdentifier node, TestExecutionResult result);
}
