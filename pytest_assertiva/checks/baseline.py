"""The committed list of accepted findings."""


def write_baseline(path, findings):
    raise NotImplementedError
