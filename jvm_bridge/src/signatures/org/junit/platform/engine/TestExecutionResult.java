package org.junit.platform.engine;

import java.util.Optional;

public abstract class TestExecutionResult {
    public enum Status {}

    public abstract Status getStatus();
    public abstract Optional<Throwable> getThrowable();
}
