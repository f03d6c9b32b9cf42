/** pi's loaded settings as pi-eval configs, and the order in which they were run. */

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const FOLDER = join(".pi-eval", "pi");
const HISTORY = join(FOLDER, "history.json");
const HISTORY_VERSION = 1;

export interface Config {
  name: string;
  /** Relative to the working folder. */
  file: string;
}

export interface Run {
  config: string;
  /** Absent for the project's own suite. */
  suite?: string;
}

/** Writes the loaded model, thinking level and tools as a config. Equal settings get one name. */
export function writeConfig(pi: ExtensionAPI, ctx: ExtensionContext): Config {
  if (ctx.model === undefined) throw new Error("No model is loaded. Choose one with /model.");
  const tools = pi.getActiveTools().toSorted();
  const active = pi.getAllTools().filter((tool) => tools.includes(tool.name));
  // Tasks run in a bare pi, which has an extension's tool only if it loads that extension.
  const extensions = new Set(active.map((tool) => tool.sourceInfo.path).filter(isAbsolute));
  const settings = {
    backend: "pi",
    model: `${ctx.model.provider}/${ctx.model.id}`,
    thinking: pi.getThinkingLevel(),
    tools,
    ...(extensions.size > 0 && { extensions: [...extensions].toSorted() }),
  };
  // JSON's strings and lists are TOML's too.
  const lines = Object.entries(settings).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}\n`,
  );
  const text = lines.join("");
  const digest = createHash("sha256").update(text).digest("hex").slice(0, 6);
  const name = `${ctx.model.id}-${settings.thinking}-${digest}`.replace(/[^\w.-]/g, "-");
  const file = join(FOLDER, `${name}.toml`);
  mkdirSync(join(ctx.cwd, FOLDER), { recursive: true });
  writeFileSync(join(ctx.cwd, file), text);
  return { name, file };
}

/** Each config and suite that was run here, the latest first. */
export function history(cwd: string): Run[] {
  const path = join(cwd, HISTORY);
  if (!existsSync(path)) return [];
  const saved: { version: number; runs: Run[] } = JSON.parse(readFileSync(path, "utf8"));
  if (saved.version !== HISTORY_VERSION) {
    throw new Error(`${HISTORY} is version ${saved.version}. Update this package.`);
  }
  return saved.runs;
}

export function remember(cwd: string, run: Run): void {
  const others = history(cwd).filter((old) => old.config !== run.config || old.suite !== run.suite);
  const saved = { version: HISTORY_VERSION, runs: [run, ...others] };
  writeFileSync(join(cwd, HISTORY), `${JSON.stringify(saved, null, 2)}\n`);
}
