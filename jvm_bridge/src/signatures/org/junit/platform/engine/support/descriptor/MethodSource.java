package org.junit.platform.engine.support.descriptor;

public abstract class MethodSource implements org.junit.platform.engine.TestSource {
    public abstract String getClassName();
    public abstract String getMethodName();
}
