"""What the mutation tests share: a brute-force oracle, and ways to name a mutant."""

import json
import re
import tokenize

# A quicker suite is simply run whole for each mutant, and would leave every shortcut untested.
SLOW_TEST = {"test_zz_slow.py": "import time\n\ndef test_slow():\n    time.sleep(0.045)\n"}
CAUGHT = ("killed", "timeout")


def verdict(result, original, replacement, function=None):
    """The one mutant that makes this edit."""
    [mutant] = [
        mutant
        for mutant in result.mutants
        if (mutant["original"], mutant["replacement"].strip()) == (original, replacement)
        and function in (None, mutant.get("function"))
    ]
    return mutant


def statuses(result):
    return {mutant["id"]: mutant["status"] for mutant in result.mutants}


def splice(file, mutant):
    with tokenize.open(file) as text:
        encoding = text.encoding
    source = file.read_bytes().decode(encoding)
    lines = re.split(r"(?<=\n)", source)
    places = (mutant["location"]["start"], mutant["location"]["end"])
    start, end = (len("".join(lines[: place["line"] - 1])) + place["column"] - 1 for place in places)
    return (source[:start] + mutant["replacement"] + source[end:]).encode(encoding)


def disagreements(project, result):
    """The mutants of mutation.json whose status is not that of the whole suite in a fresh process."""
    wrong = []
    for path, entry in json.loads((result.folder / "mutation.json").read_bytes())["files"].items():
        file = project.root / path
        original = file.read_bytes()
        for mutant in entry["mutants"]:
            file.write_bytes(splice(file, mutant))
            try:
                options = ("-x", "--tb=no", "--assert=plain", "-p", "no:cacheprovider")
                plainly = {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_PLUGINS": ""}
                for cached in project.root.glob(f"**/__pycache__/{file.stem}.*"):
                    cached.unlink()
                is_green = project.run(*options, env=plainly).status == 0
            finally:
                file.write_bytes(original)
            if mutant["status"] not in (("Survived", "NoCoverage") if is_green else ("Killed", "Timeout")):
                wrong.append(mutant)
    return wrong
