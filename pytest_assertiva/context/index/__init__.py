"""One index of functions, imports and calls, for every language that we parse."""
