"""`--provision`: prepares what the tests need in a lab's scratch folder, which is removed with the lab."""
