// Loaded into pi by pi-eval. Every prompt arrives as JSON, so none is taken for a command.
import { VERSION } from "@earendil-works/pi-coding-agent";

const CAP_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const CONTENT_FIELDS = ["messages", "input", "contents", "system", "tools", "include"];

/** Yields [path, holder, key] for each value in a request that sets the thinking. */
function* thinkingFields(holder, above = "") {
  for (const [key, value] of Object.entries(holder)) {
    const path = above + key;
    if (CONTENT_FIELDS.includes(key) || value === undefined) continue;
    if (value !== null && typeof value === "object") yield* thinkingFields(value, `${path}.`);
    else if (/think|reason|effort/i.test(path)) yield [path, holder, key];
  }
}

export default function (pi) {
  let turn = {};
  const report = (ctx, facts) => ctx.ui.setStatus("pi-eval", JSON.stringify(facts));

  pi.on("input", (event, ctx) => {
    if (event.source !== "rpc") return { action: "continue" };
    turn = JSON.parse(event.text);
    // Headers can hold a key.
    const { headers, ...model } = ctx.model ?? {};
    report(ctx, {
      version: VERSION,
      model,
      listed: ctx.modelRegistry.find(model.provider, model.id) !== undefined,
      thinking: pi.getThinkingLevel(),
      tools: pi.getActiveTools(),
      settings: pi.getSettings?.(),
    });
    return "prompt" in turn ? { action: "transform", text: turn.prompt } : { action: "handled" };
  });

  // pi names the model and the folder in every system prompt, which would differ between the sides.
  pi.on("before_agent_start", (event) => {
    if (turn.instructions) {
      event.systemPromptOptions.contextFiles.push({ path: "AGENTS.md", content: turn.instructions });
    }
    const own = event.systemPrompt.replace(/\s*<(model|cwd)>\n[^]*?\n<\/\1>/g, "");
    const loaded = own.match(/\n*<(project_context|skills)>\n[^]*\n<\/\1>/g) ?? [];
    return { systemPrompt: turn.system == null ? own : turn.system + loaded.join("") };
  });

  pi.on("tool_call", (_, ctx) => {
    if (turn.max_turns == null || turn.taken < turn.max_turns) return undefined;
    report(ctx, { out_of_turns: true });
    return { block: true, reason: "Out of turns.", terminate: true };
  });

  pi.on("before_provider_request", ({ payload }, ctx) => {
    const capField = CAP_FIELDS.find((field) => payload[field] !== undefined) ?? CAP_FIELDS[0];
    const { max_tokens: cap, temperature, seed } = turn;
    for (const [field, value] of Object.entries({ [capField]: cap, temperature, seed })) {
      if (value != null) payload[field] = value;
    }
    const fields = [...thinkingFields(payload)];
    for (const [, holder, key] of fields) {
      if (turn.nonsense && /effort|level|budget/i.test(key)) holder[key] = turn.nonsense;
    }
    const wire = fields.map(([path, holder, key]) => `${path}=${holder[key]}`).join(", ");
    // MCP servers have connected by now.
    const tools = turn.taken ? undefined : pi.getActiveTools();
    turn.taken = (turn.taken ?? 0) + 1;
    report(ctx, { cap: payload[capField], wire: wire || "nothing sent", tools });
    return payload;
  });

  // pi gives the server's name for the model on some APIs only.
  pi.on("provider_stream_event", ({ data }, ctx) => {
    const served = (data?.response ?? data?.message ?? data)?.model ?? data?.modelVersion;
    if (!served || served === turn.served) return;
    turn.served = served;
    report(ctx, { served });
  });

  pi.on("after_provider_response", ({ status, headers }, ctx) => {
    report(ctx, { status, wait: Number(headers["retry-after"]) });
  });
}
