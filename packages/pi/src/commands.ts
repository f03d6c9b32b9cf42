/** What `/eval` and `/eval:compare` ask of the binary. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Binary, Result } from "./binary.ts";
import { history, remember, writeConfig } from "./configs.ts";

/** Where the original pi-eval looks for a suite. */
const USUAL_SUITE = "eval-suite.json";
const MAX_REPS = 100;
/** The exit codes of a run that stored replies: done, some tasks failed, some replies are missing. */
const RAN = [0, 1, 4];

export interface Call {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  binary: Binary;
  /** What was typed after the command's name. */
  typed: string;
}

/** Adds one repetition of the suite under the loaded settings. */
export async function evaluate({ pi, ctx, binary, typed }: Call): Promise<Result> {
  const usual = existsSync(join(ctx.cwd, USUAL_SUITE)) ? USUAL_SUITE : undefined;
  // pi's file completion puts `@` before a path, and quotes around one with spaces.
  const suite = typed.replace(/^@?(["']?)(.*)\1$/, "$2") || usual;
  const { tasks } = await binary.json<{ tasks: number }>(["validate", ...suiteFlag(suite)]);
  const config = writeConfig(pi, ctx);
  const run = ["run", config.file, ...suiteFlag(suite)];
  const dryRun = [...run, "--dry-run", `--reps=${MAX_REPS}`];
  const { sides } = await binary.json<{ sides: [{ stored: number }] }>(dryRun);
  // One that is mostly there counts as done, so a task that always fails holds nothing up.
  const reps = Math.min(Math.round(sides[0].stored / tasks) + 1, MAX_REPS);

  ctx.ui.setStatus("pi-eval", `${config.name}: ${tasks} tasks, repetition ${reps}`);
  const result = await binary.run([...run, `--reps=${reps}`]);
  if (RAN.includes(result.code)) remember(ctx.cwd, { config: config.name, suite });
  return result;
}

/** Compares stored runs: those that are named, or else the last two configs on the last suite. */
export async function compare({ ctx, binary, typed }: Call): Promise<Result> {
  const runs = history(ctx.cwd);
  const suite = runs[0]?.suite;
  const known = runs.filter((run) => run.suite === suite).map((run) => run.config);
  const words = typed.split(/\s+/).filter((word) => word !== "");
  const namesSides = words[0] !== undefined && !words[0].startsWith("-");
  if (!namesSides && known.length < 2) {
    throw new Error("Run /eval, change the model, thinking level or tools, then run /eval again.");
  }
  // `@NAME` is a stored run, so no model is called.
  const sides = [...(namesSides ? [] : known.slice(0, 2)), ...words];
  const args = sides.map((word) => (runs.some((run) => run.config === word) ? `@${word}` : word));
  const areAllFiles = namesSides && !args.some((word) => word.startsWith("@"));
  const keepsOwnSuite = areAllFiles || words.some((word) => word.startsWith("--suite"));
  return binary.run(["compare", ...args, ...(keepsOwnSuite ? [] : suiteFlag(suite))]);
}

function suiteFlag(suite: string | undefined): string[] {
  return suite === undefined ? [] : [`--suite=${suite}`];
}
