"""A tool: its arguments arrive as JSON on standard input, and what it prints goes to the model."""

import json
import sys
from pathlib import Path

item: str = json.load(sys.stdin)["item"].lower()
stock: dict[str, int] = json.loads(Path("stock.json").read_text())
if item not in stock:
    sys.exit(f"no such item; there are {', '.join(stock)}")
print(json.dumps({"item": item, "boxes": stock[item]}))
