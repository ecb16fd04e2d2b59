"""Pact contracts, and the results of verifying them. A contract alone shows nothing about its provider."""

from collections.abc import Iterator
from typing import Any

from pytest_assertiva.formats.documents import Document
from pytest_assertiva.formats.imported import Entry, Imported, hookimpl
from pytest_assertiva.wording import say


@hookimpl
def pytest_assertiva_import(document: Document) -> Imported | None:
    content = document.object
    if {"consumer", "provider"} <= content.keys() and {"interactions", "messages", "metadata"} & content.keys():
        return _contract(content)
    if "execution" in content and "provider" in content:
        return _verification(list(_from_jvm(content)), None)
    if isinstance(content.get("result"), bool) and {"errors", "interactionResults", "notices"} & content.keys():
        return _verification(list(_from_reference_verifier(content)), content["result"])
    of_a_broker = {"providerApplicationVersion", "testResults", "verifiedBy", "providerName"}
    if isinstance(content.get("success"), bool) and of_a_broker & content.keys() and "numTotalTests" not in content:
        return _verification(list(_from_broker(content.get("testResults") or [])), content["success"])
    if "examples" in content and "pacts" in content.get("summary", ()):
        return _verification(list(_from_broker(content)), None)
    return None


def _parties(consumer: dict[str, Any], provider: dict[str, Any]) -> str:
    return f"{consumer.get('name', '?')} → {provider.get('name', '?')}"


def _contract(content: dict[str, Any]) -> Imported:
    parties = _parties(content["consumer"], content["provider"])
    found = Imported("contract", "pact")
    for item in (*(content.get("interactions") or ()), *(content.get("messages") or ())):
        request = item.get("request") or {}
        call = f"{request.get('method', '').upper()} {request.get('path', '')}".strip()
        found.entries.append(
            Entry(item.get("description", ""), "pending" if item.get("pending") else "unknown", parties, call)
        )
    found.totals.update(
        interactions=len(found.entries), pending=sum(entry.state == "pending" for entry in found.entries)
    )
    return found


def _verification(entries: list[Entry], succeeded: bool | None) -> Imported:
    found = Imported("contract", "pact-verification", entries=entries)
    states = [entry.state for entry in entries]
    found.totals.update(
        interactions=len(entries),
        verified=states.count("passed"),
        failed=max(states.count("failed"), int(succeeded is False)),
        pending=states.count("pending"),
    )
    if succeeded is False and "failed" not in states:
        found.doubts.append(say("The verification failed, and does not say for which interaction."))
    return found


def _entry(name: str, passed: bool, is_pending: object, parties: str = "") -> Entry:
    """A pending interaction fails without failing its verification."""
    return Entry(name, "passed" if passed else "pending" if is_pending else "failed", parties)


def _from_jvm(content: dict[str, Any]) -> Iterator[Entry]:
    for execution in content["execution"]:
        parties = _parties(execution.get("consumer") or {}, content["provider"])
        if isinstance(problem := execution.get("result"), dict):
            yield Entry(str(problem.get("state", "")), "failed", parties)
        for item in execution.get("interactions") or ():
            passed = item["verification"]["result"] == "OK"
            yield _entry(item["interaction"].get("description", ""), passed, execution.get("pending"), parties)


def _from_reference_verifier(content: dict[str, Any]) -> Iterator[Entry]:
    results = content.get("interactionResults") or ()
    for item in results:
        yield _entry(item.get("description", ""), item["result"] == "OK", item.get("pending"))
    for key in () if results else ("errors", "pendingErrors"):
        for error in content.get(key) or ():
            yield _entry(str(error.get("interaction", "")), False, key == "pendingErrors")


def _from_broker(results: Any) -> Iterator[Entry]:
    """The Ruby verifier reports each check of an interaction, and the worst one stands for it."""
    items = results if isinstance(results, list) else results.get("tests") or results.get("examples") or ()
    by_name: dict[str, Entry] = {}
    for number, item in enumerate(items, 1):
        keys = ("interactionDescription", "interaction_description", "interactionId", "description")
        name = str(next((item[key] for key in keys if item.get(key)), number))
        entry = _entry(name, item.get("success", item.get("status") == "passed"), item.get("status") == "pending")
        if name not in by_name or entry.state == "failed":
            by_name[name] = entry
    yield from by_name.values()
