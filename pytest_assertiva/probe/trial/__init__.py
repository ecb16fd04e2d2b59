"""The part of the mutation engine that runs inside the copy's pytest process."""
