package org.junit.platform.engine.support.descriptor;

public abstract class ClassSource implements org.junit.platform.engine.TestSource {
    public abstract String getClassName();
}
