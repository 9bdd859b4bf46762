"""The providers that `PROVIDER:NAME` can name. The command reads this before LangChain is loaded."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    url: str | None = None  # None: only its package knows
    url_variables: tuple[str, ...] = ()
    key_variables: tuple[str, ...] = ()
    extra: str | None = None  # of this package, which installs the provider's
    example: str | None = None
    client_variables: tuple[str, ...] = ()  # what its client takes from the environment unasked, and sends


OPENAI_URL = "https://api.openai.com/v1"
PROVIDERS = {
    "openai": Provider(
        OPENAI_URL,
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("OPENAI_API_KEY",),
        client_variables=("OPENAI_CUSTOM_HEADERS", "OPENAI_ADMIN_KEY"),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_URL", "ANTHROPIC_BASE_URL"),
        ("ANTHROPIC_API_KEY",),
        "anthropic",
        "claude-sonnet-5-5",
        ("ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "google_genai": Provider(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL",),
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "google",
        "gemini-3.8-flash",
    ),
    "ollama": Provider(
        "http://127.0.0.1:11434", ("OLLAMA_HOST",), extra="ollama", client_variables=("OLLAMA_API_KEY",)
    ),
    # The rest of what `init_chat_model` knows. Their packages read their own variables.
    **dict.fromkeys(
        (
            "anthropic_bedrock", "azure_ai", "azure_openai", "baseten", "bedrock", "bedrock_converse",
            "bedrock_mantle_anthropic", "bedrock_mantle_openai", "cohere", "deepseek", "fireworks",
            "google_anthropic_vertex", "google_vertexai", "groq", "huggingface", "ibm", "langsmith", "litellm",
            "meta", "mistralai", "nvidia", "openrouter", "perplexity", "together", "upstage", "xai",
        ),
        Provider(),
    ),
}  # fmt: skip
