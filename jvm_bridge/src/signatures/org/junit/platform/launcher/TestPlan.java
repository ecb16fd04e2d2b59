package org.junit.platform.launcher;

import java.util.Optional;
import java.util.Set;

public abstract class TestPlan {
    public abstract Set<TestIdentifier> getRoots();
    public abstract Set<TestIdentifier> getChildren(TestIdentifier node);
    public abstract Set<TestIdentifier> getDescendants(TestIdentifier node);
    public abstract Optional<TestIdentifier> getParent(TestIdentifier node);
}
