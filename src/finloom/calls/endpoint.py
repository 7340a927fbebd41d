"""A language model on an OpenAI-compatible server, with a cache and a budget."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from finloom.schema.errors import FinloomError, InputError, UsageError

HINDSIGHT = (
    "A language model was used. Its training data may postdate the calls and the test, so it may know what came next."
)
DEFAULT_BUDGET = 200_000
OPENAI = ("https", "api.openai.com")
HEADERS = ("host", "accept", "accept-encoding", "content-length", "content-type", "user-agent")
CHARACTERS_A_TOKEN = 3  # fewer than English has, so that the estimate errs high


class BudgetSpent(FinloomError):
    """The next request might pass the budget."""


@dataclass
class LanguageModel:
    """Asks at temperature 0, and keeps each reply in `cache`, so that none is paid for twice.

    `model` may be left out if the server has only one. `key_env` names the environment variable that holds this
    server's key; without it, OPENAI_API_KEY goes to OpenAI alone. `budget` is in tokens, sent and received.
    """

    url: str
    model: str | None = None
    key_env: str | None = None
    budget: int = DEFAULT_BUDGET
    cache: str | os.PathLike[str] | None = None
    retries: int = 3
    timeout: float = 300
    spent: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url.strip().rstrip("/").removesuffix("/chat/completions"))
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or parts.username or parts.query:
            raise UsageError("--llm takes an address such as http://localhost:8000/v1, with no key or query in it.")
        if self.budget < 0:
            raise UsageError("--llm-budget is a number of tokens, 0 or more.")
        if self.key_env and not os.environ.get(self.key_env):
            raise UsageError("--llm-key-env takes the name of an environment variable that is set, not the key itself.")
        self.url = parts._replace(path=parts.path or "/v1").geturl()

    def _key(self) -> str | None:
        is_openai = urlsplit(self.url)[:2] == OPENAI
        return os.environ.get(self.key_env or "OPENAI_API_KEY", "").strip() if self.key_env or is_openai else None

    @cached_property
    def _client(self) -> Any:
        try:
            import openai
        except ImportError:
            raise FinloomError("--llm needs the extra `llm`: pip install '.[llm]' in the clone.") from None

        def keep_own_headers(request: Any) -> None:
            """The client adds keys, ids and headers from the environment, which are meant for OpenAI."""
            for name in [name for name in request.headers if name.lower() not in HEADERS]:
                del request.headers[name]
            if key := self._key():
                request.headers["Authorization"] = f"Bearer {key}"

        # A proxy from the environment, or a redirect, would take the text to another address.
        hooks = {"request": [keep_own_headers]}
        http = openai.DefaultHttpxClient(trust_env=False, follow_redirects=False, event_hooks=hooks)
        timeout = openai.Timeout(self.timeout, connect=5)
        return openai.OpenAI(
            base_url=self.url, api_key="none", max_retries=self.retries, timeout=timeout, http_client=http
        )

    def _request(self, send: Any) -> Any:
        client = self._client
        import openai

        try:
            return send(client)
        except openai.APITimeoutError:
            cause = "did not answer in time"
        except openai.APIConnectionError:
            cause = "cannot be reached. Check that it is running, and its address"
        except openai.APIStatusError as error:
            remedies = {401: "Pass --llm-key-env NAME", 404: "Check the address and --llm-model"}
            words = " ".join(error.response.text.replace(self._key() or "\0", "[key]").split())[:200]
            cause = f"answered {error.status_code} ({words}). {remedies.get(error.status_code, 'Try again')}"
        except (openai.OpenAIError, ValueError, AttributeError, IndexError, TypeError):
            cause = "did not answer as an OpenAI-compatible server does. Check its address"
        raise InputError(f"The language model at {self.url} {cause}. Its earlier replies are kept in {self.folder}.")

    @cached_property
    def name(self) -> str:
        names = [self.model] if self.model else self._request(lambda client: [m.id for m in client.models.list().data])
        if len(names) != 1:
            raise UsageError(
                f"Choose a model of {self.url} with --llm-model. It lists: {', '.join(names[:20]) or 'none'}."
            )
        return str(names[0])

    @property
    def folder(self) -> Path:
        usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "finloom", "llm")
        return Path(self.cache or usual).expanduser()

    def ask(self, prompt: str, most_tokens: int) -> str:
        messages = [{"role": "user", "content": prompt}]
        request = {"model": self.name, "messages": messages, "temperature": 0, "max_tokens": most_tokens}
        path = self.folder / f"{hashlib.sha256(json.dumps([self.url, request]).encode()).hexdigest()}.json"
        with suppress(OSError, ValueError):
            return str(json.loads(path.read_bytes()))
        estimate = len(prompt) // CHARACTERS_A_TOKEN + most_tokens
        if self.spent + estimate > self.budget:
            raise BudgetSpent(
                f"The budget of {self.budget:,} tokens is spent. Run it again to go on, or raise --llm-budget."
            )

        def send(client: Any) -> tuple[str, int]:
            reply = client.chat.completions.create(**request)
            return str(reply.choices[0].message.content or ""), int(
                (reply.usage and reply.usage.total_tokens) or estimate
            )

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        words, tokens = self._request(send)
        self.spent += tokens
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(words), encoding="utf-8")
        draft.replace(path)
        return str(words)


def language_model(url: str | None, model: str | None, key_env: str | None, budget: int | None) -> LanguageModel | None:
    """From the options `--llm`, `--llm-model`, `--llm-key-env` and `--llm-budget`."""
    if url is None and (model or key_env or budget is not None):
        raise UsageError("--llm-model, --llm-key-env and --llm-budget need --llm URL.")
    return None if url is None else LanguageModel(url, model, key_env, DEFAULT_BUDGET if budget is None else budget)
