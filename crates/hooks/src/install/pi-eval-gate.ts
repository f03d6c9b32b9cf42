// Written by `pi-eval gate install pi`, which replaces it. `pi-eval gate uninstall pi` removes it.
// Each event goes to `pi-eval hook pi`.

import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, isAbsolute, resolve as resolvePath } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const PROGRAM = "pi-eval";
const MISSING = "{MISSING}";
const REFUSED = "{REFUSED}";
const GATE_MS = 60_000;
const STOP_MS = 3_600_000;
const OWNER = Symbol.for("pi-eval.gate");

interface Answer {
  decision?: "block";
  reason?: string;
  /** For the operator alone. */
  systemMessage?: string;
}

function askGit(cwd: string, option: string): string | undefined {
  return spawnSync("git", ["rev-parse", option], { cwd, encoding: "utf8" }).stdout?.trim();
}

let found: string | undefined;

/** The binary: on PATH, or else behind the link that `gate install` left in this clone. */
function findProgram(cwd: string): string | undefined {
  if (isAbsolute(PROGRAM)) return PROGRAM;
  if (found !== undefined && existsSync(found)) return found;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  found = folders.map((folder) => resolvePath(folder, PROGRAM)).find(existsSync);
  if (found !== undefined) return found;
  const git = askGit(cwd, "--git-common-dir");
  found = [resolvePath(cwd, git ? `${git}/pi-eval` : ".pi-eval", "program")].find(existsSync);
  return found;
}

/** With no binary, work goes on, but for a plain commit or push under the git gate. */
function withoutProgram(ctx: ExtensionContext, name: string, fields: object): Answer {
  if (name === "SessionStart") tell(ctx, MISSING, "error");
  if (!/"command":".*git( -\S+( \S+)?)* (commit|push)/.test(JSON.stringify(fields))) return {};
  const folders = [".", askGit(ctx.cwd, "--show-cdup") ?? "."];
  const files = folders.map((it) => resolvePath(ctx.cwd, it, "pi-eval.toml")).filter(existsSync);
  const isArmed = files.some((file) => /^[^#\n]*git *= *true/m.test(readFileSync(file, "utf8")));
  return isArmed ? { decision: "block", reason: REFUSED } : {};
}

function run(program: string, args: string[], input: string, timeout: number, stop?: AbortSignal) {
  return new Promise<Answer>((resolve, reject) => {
    const child = spawn(program, ["hook", "pi", ...args], { timeout, signal: stop });
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      stdout += text;
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
    });
    child.on("error", reject);
    child.on("close", (code) => {
      try {
        if (code !== 0) throw new Error(stderr.trim() || `exit code ${code}`);
        resolve(stdout.trim() === "" ? {} : JSON.parse(stdout));
      } catch (error) {
        reject(error);
      }
    });
    // A broken pipe shows in the exit code.
    child.stdin.on("error", () => {}).end(input);
  });
}

function tell(ctx: ExtensionContext, text: string | undefined, level: "info" | "error"): void {
  if (text === undefined) return;
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}

/** Sends one event. If that fails, a stop goes ahead and all else is refused. */
async function send(ctx: ExtensionContext, name: string, fields: object = {}): Promise<Answer> {
  const isStop = name === "Stop";
  try {
    const program = findProgram(ctx.cwd);
    if (program === undefined) return withoutProgram(ctx, name, fields);
    const event = JSON.stringify({
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      model: ctx.model && `${ctx.model.provider}/${ctx.model.id}`,
      ...fields,
    });
    const answer = await (isStop
      ? run(program, ["stop"], event, STOP_MS, ctx.signal)
      : run(program, [], event, GATE_MS));
    tell(ctx, answer.systemMessage, "info");
    return answer;
  } catch (error) {
    const reason = `pi-eval: the gate failed, so it refuses: ${error}\nRun \`pi-eval gate doctor\`.`;
    return isStop ? {} : { decision: "block", reason };
  }
}

export default function (pi: ExtensionAPI): void {
  // With a copy in the project and one in the home folder, the one loaded last does the work.
  const shared = globalThis as { [OWNER]?: WeakMap<object, ExtensionAPI> };
  shared[OWNER] ??= new WeakMap();
  const owners = shared[OWNER];
  const isOwner = (ctx: ExtensionContext) => (owners.get(ctx.sessionManager) ?? pi) === pi;
  let inEditor = "";
  let isContinued = false;

  pi.on("session_start", async (event, ctx) => {
    owners.set(ctx.sessionManager, pi);
    // Another extension can rewrite a prompt and leave its source as it was.
    ctx.ui.onTerminalInput(() => {
      inEditor = ctx.ui.getEditorText() || inEditor;
      return undefined;
    });
    if (event.reason !== "reload") tell(ctx, (await send(ctx, "SessionStart")).reason, "error");
  });

  pi.on("input", async (event, ctx) => {
    if (!isOwner(ctx)) return { action: "continue" };
    const typed =
      ctx.mode === "tui" && event.source === "interactive" && event.text.trim() === inEditor.trim();
    inEditor = "";
    const answer = await send(ctx, "UserPromptSubmit", { prompt: event.text, typed });
    tell(ctx, answer.reason, "error");
    return { action: answer.decision === "block" ? "handled" : "continue" };
  });

  pi.on("tool_call", async (event, ctx) => {
    if (!isOwner(ctx)) return undefined;
    const call = { tool_name: event.toolName, tool_input: event.input };
    const { decision, reason } = await send(ctx, "PreToolUse", call);
    return decision === "block" ? { block: true, reason } : undefined;
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (!isOwner(ctx) || event.outcome !== "completed") return undefined;
    const { decision, reason = "" } = await send(ctx, "Stop", { stop_hook_active: isContinued });
    isContinued = decision === "block";
    if (!isContinued) return undefined;
    const message = { customType: "pi-eval", content: reason, display: true };
    return { continue: true, entries: [...event.entries, { type: "custom_message", ...message }] };
  });

  // A turn that was aborted has no stop, and the next one may have no input. This ends it.
  pi.on("agent_settled", async (_event, ctx) => {
    isContinued = false;
    if (isOwner(ctx)) await send(ctx, "UserPromptSubmit", { prompt: "" });
  });
}
