"""What tokens cost, from the table that ships with genai-prices."""

import re
from dataclasses import dataclass

from ..settings import is_ollama_cloud, is_on_this_machine

CLOSED = re.compile(r"gpt-\d|chatgpt|o\d|claude|gemini|grok|text-embedding")  # nobody runs these at home
OLLAMA_TAG = re.compile(r":(latest|[\dxe.]+[bm]\b.*)$")


@dataclass(frozen=True)
class Price:
    model: str | None = None  # None: free
    provider: str | None = None

    @classmethod
    def find(cls, model: str, url: str | None, provider: str | None = None) -> "Price | None":
        """By the server's address where that is a known provider's, and else by the provider or the model's name."""
        from genai_prices import Usage, calc_price

        here = bool(url and is_on_this_machine(url))
        if provider == "ollama" or (here and OLLAMA_TAG.search(model)):
            return None if is_ollama_cloud(model) or "//ollama.com" in (url or "") else FREE
        hints = [{"provider_api_url": url}] if url else []
        if provider not in (None, "openai"):
            hints.append({"provider_id": provider})
        # Open weights on the user's own server do not cost what their maker charges.
        elif not OLLAMA_TAG.search(model) and (not here or CLOSED.search(model)):
            hints += [{}, {"provider_id": "openai"}]
        for hint in hints:
            try:
                return cls(model, calc_price(Usage(input_tokens=1), model, **hint).provider.id)  # pyright: ignore
            except LookupError:
                continue
        return None

    def of(self, sent: int, received: int = 0, *, cache_read: int = 0, cache_written: int = 0) -> float:
        if self.model is None:
            return 0.0
        from genai_prices import Usage, calc_price

        cache_read = min(cache_read, sent)
        used = Usage(
            input_tokens=sent,
            output_tokens=received,
            cache_read_tokens=cache_read,
            cache_write_tokens=min(cache_written, sent - cache_read),
        )
        return float(calc_price(used, self.model, provider_id=self.provider).total_price)

    def at_most(self, sent: int, received: int = 0) -> float:
        """Some providers charge extra for writing a prompt to their cache."""
        return max(self.of(sent, received), self.of(sent, received, cache_written=sent))


FREE = Price()
