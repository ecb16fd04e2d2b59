"""Gates."""


def judge(report, fail_on):
    return []
