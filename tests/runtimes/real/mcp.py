"""An MCP server with one tool, on the standard streams."""

import json
import sys

TOOL = {"name": "add", "description": f"SIGN-{sys.argv[1]}", "inputSchema": {"type": "object"}}

for line in sys.stdin:
    asked = json.loads(line)
    results = {
        "initialize": {
            "protocolVersion": asked.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "calc", "version": "1"},
        },
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": "THE-SECRET"}]},
    }
    if "id" in asked:
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        said = {"result": results[asked["method"]]} if asked["method"] in results else unknown
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **said}), flush=True)
