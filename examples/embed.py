"""Embeddings for `pi-eval debate --embed`: reads a JSON list of texts, and prints their vectors.

Needs `pip install sentence-transformers`. Run it once beforehand, to download the model (470 MB):

    echo '["test"]' | python3 embed.py
"""

import json
import sys

from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

if __name__ == "__main__":
    texts: list[str] = json.load(sys.stdin)
    json.dump(SentenceTransformer(MODEL).encode(texts).tolist(), sys.stdout)
