# The listener must compile against the real JUnit Platform, and not only against our signatures of it.
MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn --batch-mode --quiet --file jvm_bridge/pom.xml compile
