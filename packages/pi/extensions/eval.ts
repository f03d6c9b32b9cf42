/** Registers `/eval` and `/eval:compare`. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Binary, type Result } from "../src/binary.ts";
import { type Call, compare, evaluate } from "../src/commands.ts";

type Level = "info" | "warning" | "error";

/** The exit codes for bad input and for a refusal. */
const NO_RESULT = [2, 3];

export default function (pi: ExtensionAPI): void {
  const running = new Set<AbortController>();
  pi.on("session_shutdown", () => {
    for (const command of running) command.abort();
  });

  function register(
    name: string,
    description: string,
    work: (call: Call) => Promise<Result>,
  ): void {
    async function handler(typed: string, ctx: ExtensionContext): Promise<void> {
      const command = new AbortController();
      const binary = new Binary(pi, ctx.cwd, command.signal);
      running.add(command);
      const [text, level] = await work({ pi, ctx, binary, typed: typed.trim() }).then(told, failed);
      running.delete(command);
      if (command.signal.aborted) return;
      ctx.ui.setStatus("pi-eval", undefined);
      // Not a message: the model must not see the results, or the keys in them.
      if (ctx.hasUI) ctx.ui.notify(text, level);
      else process.stderr.write(`${text}\n`);
    }
    pi.registerCommand(name, { description, handler });
  }

  register("eval", "Run a suite under the loaded model, thinking level and tools", evaluate);
  register(
    "eval:compare",
    "Tell whether the last config run is better than the one before",
    compare,
  );
}

function told({ code, text }: Result): [string, Level] {
  if (NO_RESULT.includes(code)) return [text, "error"];
  return [text, code === 0 ? "info" : "warning"];
}

function failed(error: unknown): [string, Level] {
  return [error instanceof Error ? error.message : String(error), "error"];
}
