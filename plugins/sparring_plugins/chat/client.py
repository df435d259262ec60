"""Sends chat requests to one endpoint, whose address and key come from the environment."""

import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, PositiveFloat, field_validator

import sparring

Messages = Sequence[Mapping[str, str]]
LONGEST_WAIT = 600
"""In seconds. If a server asks for more, the run stops, and can be resumed later."""
ABOUT_THE_TEXT = re.compile(r"(?i)context.(length|size|window)|too long|content.(filter|policy)")
"""Errors for which one text has no reply, and others may."""


class ChatOptions(sparring.Options):
    model: str
    """The model's name at the endpoint."""
    endpoint: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")] = "OPENAI"
    """The address is in the environment's ENDPOINT_BASE_URL, and its key in ENDPOINT_API_KEY."""
    timeout: PositiveFloat = 120
    """The seconds to wait for a reply before trying again."""
    request: dict[str, JsonValue] = {}
    """More fields for each request, such as `max_tokens`. A null takes one away."""

    @field_validator("request")
    @classmethod
    def _leaves_the_rest(cls, request: dict[str, Any]) -> dict[str, Any]:
        if taken := request.keys() & {"model", "messages", "stream", "n"}:
            raise ValueError(f"cannot set {min(taken)!r}")
        return request


class Reply(NamedTuple):
    text: str
    """Without any reasoning that came before it. It is empty if the model gave none."""
    whole: bool
    """False if a limit on tokens cut it short."""


class Client:
    """One request at a time for each thread, with no retry. Once told to wait, all threads do."""

    def __init__(self, options: ChatOptions) -> None:
        self.options, name = options, options.endpoint.upper()
        self._url_name, self._key_name = f"{name}_BASE_URL", f"{name}_API_KEY"
        self._not_before = 0.0
        self._lock = threading.Lock()

    def require_address(self) -> str:
        address = os.environ.get(self._url_name, "").strip()
        with suppress(ValueError):
            if (parts := urlsplit(address)).scheme in ("http", "https") and parts.hostname:
                return address
        raise sparring.UsageError(
            f"Set {self._url_name} to the endpoint's address, such as http://127.0.0.1:8000/v1, "
            f"and {self._key_name} to its key if it needs one."
        )

    def ask(self, messages: Messages, account: sparring.Account, **usual: Any) -> Reply:
        import httpx2

        fields = {
            **usual,
            **self.options.request,
            "model": self.options.model,
            "messages": messages,
        }
        with self._lock:
            http = self._http
        while (wait := self._not_before - time.monotonic()) > 0:
            time.sleep(wait)
        try:
            response = http.post(
                "chat/completions", json={k: v for k, v in fields.items() if v is not None}
            )
        except httpx2.HTTPError as error:  # its own message may hold the address
            raise ConnectionError(
                f"{self._url_name} gave no reply ({type(error).__name__})"
            ) from None
        try:
            body = response.json()
        except ValueError:
            body = None
        if not response.is_success:
            self._refused(response, body)
            return Reply("", True)
        return self._reply(body, account)

    @cached_property
    def _key(self) -> str:
        key = os.environ.get(self._key_name, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise sparring.UsageError(f"{self._key_name} has a character that no key has.")
        return key

    @cached_property
    def _http(self) -> Any:
        import httpx2

        address = self.require_address()
        return httpx2.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=self.options.timeout,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            trust_env=urlsplit(address).hostname not in ("localhost", "127.0.0.1", "::1"),
        )

    def _reply(self, body: Any, account: sparring.Account) -> Reply:
        with suppress(TypeError, KeyError, ValueError):
            for ours, theirs in (("in", "prompt"), ("out", "completion")):
                account.add(f"tokens_{ours}", int(body["usage"][f"{theirs}_tokens"]))
        try:
            choice = body["choices"][0]
            content = choice["message"].get("content") or ""
            if isinstance(content, list):
                content = "".join(each.get("text") or "" for each in content)
            text = content.rpartition("</think>")[2].partition("<think>")[0]
        except (TypeError, LookupError, AttributeError):
            raise ConnectionError(f"{self._url_name} replied with no chat completion") from None
        return Reply(self._without_key(text).strip(), choice.get("finish_reason") != "length")

    def _refused(self, response: Any, body: Any) -> None:
        """Raise the error that says what to do, unless it concerns this one text."""
        error = body.get("error", body) if isinstance(body, dict) else {}
        error = error if isinstance(error, dict) else {"message": error}
        status, code, model = response.status_code, error.get("code"), self.options.model
        said = self._without_key(str(error.get("message") or error.get("detail") or ""))[:300]
        told = f"{self._url_name} answered {status} for the model {model!r}. {said}".strip()
        if status == 401:  # a server quotes part of a wrong key
            raise sparring.UsageError(f"{self._url_name} refused the key in {self._key_name}.")
        if status == 403:
            raise sparring.UsageError(f"{told} Check what {self._key_name} is allowed to use.")
        if status == 413 or (status in (400, 422) and ABOUT_THE_TEXT.search(f"{code} {said}")):
            return
        if status == 404 or status < 400:
            raise sparring.UsageError(f"{told} Check `model`, and whether the address ends in /v1.")
        wait = _retry_after(response.headers.get("retry-after"))
        if code == "insufficient_quota" or (wait or 0) > LONGEST_WAIT:
            raise sparring.UsageError(f"{told} Resume the run once there is more quota.")
        if status == 429 or wait is not None:
            wait = 1.0 if wait is None else wait
            self._not_before = max(self._not_before, time.monotonic() + wait)
            raise sparring.TryLater(told, wait)
        if status >= 500 or status in (408, 409):
            raise ConnectionError(told)
        raise sparring.UsageError(f"{told} Check `model` and `request`.")

    def _without_key(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        # A local server's placeholder, such as "x", is no secret, and is part of many words.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _retry_after(header: str | None) -> float | None:
    """HTTP allows seconds or a date."""
    with suppress(TypeError, ValueError):
        return max(0.0, float(header or "no number"))
    with suppress(TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(header or "").timestamp() - time.time())
    return None
