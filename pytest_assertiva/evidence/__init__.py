"""What was observed: the event stream, and the model that rules and reports read."""
