// Written by `pi-eval gate install pi`, which replaces it. `pi-eval gate uninstall pi` removes it.
// It decides nothing: each event goes to `pi-eval hook pi`.

import { spawn } from "node:child_process";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const PROGRAM = "pi-eval";
const GATE_MS = 60_000;
const STOP_MS = 3_600_000;
const OWNER = Symbol.for("pi-eval.gate");

interface Answer {
  decision?: "block";
  reason?: string;
  /** For the operator alone. */
  systemMessage?: string;
}

function run(args: string[], input: string, timeout: number, signal?: AbortSignal) {
  return new Promise<Answer>((resolve, reject) => {
    const child = spawn(PROGRAM, ["hook", "pi", ...args], { timeout, signal });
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
    const event = JSON.stringify({
      hook_event_name: name,
      session_id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      model: ctx.model && `${ctx.model.provider}/${ctx.model.id}`,
      ...fields,
    });
    const answer = await (isStop
      ? run(["stop"], event, STOP_MS, ctx.signal)
      : run([], event, GATE_MS));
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
