#!/usr/bin/env python3
"""Rewrites the built-in price table from the installed genai-prices package.

    pip install --upgrade genai-prices && scripts/update-prices.py

Prices that ended before today are left out: a reply is priced once, when it arrives.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from decimal import Decimal
from importlib import metadata
from pathlib import Path

from genai_prices import types
from genai_prices.data import providers

TABLE = Path(__file__).resolve().parent.parent / "crates/runner/src/price/prices.txt"
VENDORS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "google": "gemini",
    "deepseek": "deepseek",
    "openrouter": "openrouter",
}
RATES = ["input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok"]
HEAD = """\
# List prices as of {today}, converted from genai-prices {version} by scripts/update-prices.py.
#
# A line holds a model's names, then its rows, each after a bar. A row has conditions (tier, from,
# hours, above), a dollar sign, and USD per million tokens for input, output, cache reads, cache
# writes and long-lived cache writes. Hours are UTC, Monday to Friday. The last row that applies counts.
#
"""


def spellings(clause: types.MatchLogic) -> Iterator[str]:
    """The names that a rule spells out. Its open-ended matches are left out, as they are guesses."""
    match clause:
        case types.ClauseEquals(equals=name) | types.ClauseStartsWith(starts_with=name):
            yield name
        case types.ClauseContains(contains=name):
            yield name
        case types.ClauseOr(or_=clauses) | types.ClauseAnd(and_=clauses):
            for inner in clauses:
                yield from spellings(inner)


def names(provider: types.Provider, model: types.ModelInfo) -> list[str]:
    spelt = dict.fromkeys(name.lower() for name in [model.id, *spellings(model.match)])
    whole = (name for name in spelt if re.fullmatch(r"[^\s|]*[a-z0-9]", name))
    return [name for name in whole if provider.find_model(name) is model]


def tiers(model: types.ModelInfo) -> dict[str, dict[str, str]]:
    """Each tier that has a price, under the name that replies are stored with."""
    found: dict[str, dict[str, str]] = {"standard": {}}
    for variant in model.price_variants or ():
        match list(variant.when.items()):
            case [("service_tier", "default" | "fast")]:
                pass  # Other words for standard and priority.
            case [("service_tier" | "processing" | "speed", tier)]:
                found[tier] = variant.when
    return found


def rates(model: types.ModelInfo, price: types.ModelPrice, tokens: int) -> str | None:
    def rate(key: str) -> Decimal | None:
        value: Decimal | types.TieredPrices | None = getattr(price, key)
        if not isinstance(value, types.TieredPrices):
            return value
        return [value.base, *(tier.price for tier in value.tiers if tokens > tier.start)][-1]

    values = [rate(key) for key in RATES]
    if values[0] is None or values[1] is None or price.requests_kcount:
        return None
    if "12-hour rate (2x input)" in (model.price_comments or ""):
        values[4] = values[0] * 2
    return " ".join("-" if v is None else f"{v.normalize():f}" for v in values).rstrip(" -")


def size_rows(model: types.ModelInfo, price: types.ModelPrice) -> list[tuple[str, str]]:
    tiered = (v for key in RATES if isinstance(v := getattr(price, key), types.TieredPrices))
    starts = sorted({tier.start for value in tiered for tier in value.tiers})
    rows = [("", rates(model, price, 0))]
    rows += [(f"above={start}", rates(model, price, start + 1)) for start in starts]
    return [(condition, text) for condition, text in rows if text]


def rows(model: types.ModelInfo, today: date) -> Iterator[str]:
    dated = model.prices if isinstance(model.prices, list) else []
    limits = [entry.constraint for entry in [*dated, *(model.price_variants or ())]]
    starts = {c.start_date for c in limits if isinstance(c, types.StartDateConstraint)}
    windows = [c for c in limits if isinstance(c, types.TimeOfDateConstraint)]
    quiet = next(time(h, tzinfo=UTC) for h in range(24) if not any(w.active(at(today, h)) for w in windows))
    for tier, context in tiers(model).items():
        previous: list[tuple[str, str]] = []
        for day in [today, *sorted(start for start in starts if start > today)]:
            usual = size_rows(model, model.get_prices(datetime.combine(day, quiet), context))
            if context and usual == size_rows(model, model.get_prices(datetime.combine(day, quiet))):
                continue  # This tier has no price of its own yet.
            current = list(usual)
            for window in windows:
                hours = f"hours={window.start_time:%H:%M}-{window.end_time:%H:%M}"
                peak = size_rows(model, model.get_prices(datetime.combine(day, window.start_time), context))
                if peak != usual:
                    if "weekend" not in (model.price_comments or "").lower():
                        return  # Daily hours, which only retired models had.
                    current += [(f"{hours} {size}", text) for size, text in peak]
            head = (f"tier={tier} " if context else "") + (f"from={day}" if day > today else "")
            if current != previous:
                yield from (" ".join(f"{head} {when} $ {text}".split()) for when, text in current)
            previous = current


def at(day: date, hour: int) -> datetime:
    return datetime.combine(day, time(hour), UTC)


def lines(today: date) -> Iterator[str]:
    for provider in providers:
        vendor = VENDORS.get(provider.id)
        for model in provider.models if vendor else ():
            # Google's list also has other makers' models, which the Gemini API does not serve.
            if vendor == "gemini" and not model.id.startswith("gem"):
                continue
            known, priced = names(provider, model), list(rows(model, today))
            if known and priced:
                yield " " + " | ".join([" ".join(f"{vendor}/{name}" for name in known), *priced])


def main() -> None:
    today = datetime.now(UTC).date()
    package = metadata.distribution("genai-prices")
    licence = package.read_text("licenses/LICENSE")
    if licence is None:
        raise SystemExit("genai-prices has no licence file to keep")
    notice = "".join(f"# {line}".rstrip() + "\n" for line in licence.strip().splitlines())
    body = "".join(f"{line}\n" for line in lines(today))
    TABLE.write_text(HEAD.format(today=today, version=package.version) + notice + body)


if __name__ == "__main__":
    main()
