/** Runs the pi-eval binary, which does all the running, grading and statistics. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export interface Result {
  code: number;
  /** The report, then any diagnostics. */
  text: string;
  stdout: string;
}

export class Binary {
  readonly #pi: ExtensionAPI;
  readonly #cwd: string;
  readonly #signal: AbortSignal;

  constructor(pi: ExtensionAPI, cwd: string, signal: AbortSignal) {
    this.#pi = pi;
    this.#cwd = cwd;
    this.#signal = signal;
  }

  async run(args: string[]): Promise<Result> {
    const program = process.env.PI_EVAL_BIN || "pi-eval";
    const options = { cwd: this.#cwd, signal: this.#signal };
    const { code, stdout, stderr } = await this.#pi.exec(program, args, options);
    if (code !== 0 && stdout === "" && (stderr === "" || stderr.includes("ENOENT"))) {
      throw new Error(`Cannot run ${program}. Put pi-eval on PATH, or name it in PI_EVAL_BIN.`);
    }
    return { code, stdout, text: `${stdout.trim()}\n\n${stderr.trim()}`.trim() };
  }

  /** The command's JSON result. Its error, if it has one, is thrown. */
  async json<T>(args: string[]): Promise<T> {
    const { stdout, text } = await this.run([...args, "--format", "json"]);
    if (!stdout.startsWith("{")) throw new Error(text);
    const result: T & { error?: string } = JSON.parse(stdout);
    if (result.error !== undefined) throw new Error(result.error);
    return result;
  }
}
