"""What tokens cost, from the table that ships with genai-prices."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Price:
    model: str | None = None  # None: free
    provider: str | None = None

    @classmethod
    def find(cls, model: str, url: str | None) -> "Price | None":
        """By the server's address where that is a known provider's, and else by the model's name."""
        from genai_prices import Usage, calc_price

        for hint in ({"provider_api_url": url}, {}, {"provider_id": "openai"}):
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
