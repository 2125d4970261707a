// Lines from a stream. There is no terminal, so no editing, history or key events.
import { codedError, library, nextTick, unsupported } from "palisade:runtime";
import { abortError } from "./_core/errors";
import type { Emitter } from "./_process/emitter";

interface Input extends Emitter { pause(): void; resume(): void }
interface Output { write(text: string, done?: () => void): boolean }
interface Signal { aborted: boolean; reason: unknown; addEventListener(event: string, listener: () => void, options: object): void }

export interface Options { input: Input; output?: Output; prompt?: string; signal?: Signal }

const EventEmitter = library<new () => Emitter>("node:events");
const LINE_END = /\r\n|[\n\r\u2028\u2029]/;

export class Interface extends EventEmitter {
  input: Input;
  output: Output | undefined;
  terminal = false;
  closed = false;
  paused = false;
  line = "";
  #prompt: string;
  #partial = "";
  #afterReturn = false;
  #answer: ((line: string) => void) | undefined;
  #lines: AsyncGenerator<string> | undefined;
  readonly #decoder = new (library<{ StringDecoder: new () => { write(chunk: unknown): string } }>("node:string_decoder").StringDecoder)();

  constructor(given: Options | Input, output?: Output) {
    super();
    const options: Options = "input" in given && given.input ? given : { input: given as Input, output };
    this.input = options.input;
    this.output = options.output;
    this.#prompt = options.prompt ?? "> ";
    const listeners = Object.entries({
      data: (chunk: unknown) => this.#take(chunk),
      error: (error: unknown) => this.emit("error", error),
      end: () => {
        if (this.#partial) this.#deliver(this.#partial);
        this.close();
      },
    });
    for (const [event, listener] of listeners) this.input.on(event, listener);
    this.once("close", () => listeners.forEach(([event, listener]) => this.input.off(event, listener)));
    if (options.signal?.aborted) nextTick(() => this.close());
    else options.signal?.addEventListener("abort", () => this.close(), { once: true });
    this.input.resume();
  }

  #take(chunk: unknown): void {
    let text = this.#decoder.write(chunk);
    if (text === "") return;
    if (this.#afterReturn && text[0] === "\n") text = text.slice(1);
    this.#afterReturn = text.endsWith("\r");
    // Splitting at a string is many times faster than at a pattern.
    const lines = text.includes("\r") || text.includes("\u2028") || text.includes("\u2029") ? text.split(LINE_END) : text.split("\n");
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop()!;
    for (const line of lines) this.#deliver(line);
  }

  #deliver(line: string): void {
    const answer = this.#answer;
    this.#answer = undefined;
    if (answer) answer(line);
    else this.emit("line", line);
  }

  question(query: string, optionsOrAnswer?: { signal?: Signal } | ((line: string) => void), answer?: (line: string) => void): unknown {
    if (this.closed) throw codedError(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    const signal = typeof optionsOrAnswer === "object" ? optionsOrAnswer.signal : undefined;
    if (signal?.aborted) return;
    signal?.addEventListener("abort", () => (this.#answer = undefined), { once: true });
    this.#answer = typeof optionsOrAnswer === "function" ? optionsOrAnswer : answer;
    this.resume().output?.write(query);
  }

  write(data: unknown): void { this.resume().#take(data); }
  prompt(): void { this.resume().output?.write(this.#prompt); }
  getPrompt(): string { return this.#prompt; }
  setPrompt(prompt: string): void { this.#prompt = prompt; }
  pause(): this { return this.#setPaused(true, "pause"); }
  resume(): this { return this.#setPaused(false, "resume"); }

  #setPaused(paused: boolean, action: "pause" | "resume"): this {
    if (this.paused !== paused && !this.closed) {
      this.input[action]();
      this.paused = paused;
      this.emit(action);
    }
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause().closed = true;
    this.emit("close");
  }

  [Symbol.dispose](): void { this.close(); }

  [Symbol.asyncIterator](): AsyncGenerator<string> { return (this.#lines ??= this.#iterate()); }

  /** Listens at once, and holds the input back while lines wait to be taken. */
  #iterate(): AsyncGenerator<string> {
    let waiting: string[] = [];
    let failure: { error: unknown } | undefined;
    let wake = () => {};
    this.on("line", (line: string) => {
      if (waiting.push(line) === 1) wake();
      else if (waiting.length > 1024) this.pause();
    });
    this.on("close", () => wake()).on("error", (error: unknown) => {
      failure = { error };
      wake();
    });
    return (async function* (reader: Interface) {
      while (waiting.length > 0 || !(reader.closed || failure)) {
        if (waiting.length === 0) await new Promise<void>((resolve) => ((wake = resolve), reader.resume()));
        const lines = waiting;
        waiting = [];
        for (const line of lines) yield line;
      }
      if (failure) throw failure.error;
    })(this);
  }
}

class PromiseInterface extends Interface {
  override question(query: string, options: { signal?: Signal } = {}): Promise<string> {
    const { signal } = options;
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortError(signal.reason);
      signal?.addEventListener("abort", () => reject(abortError(signal.reason)), { once: true });
      super.question(query, options, resolve);
    });
  }
}

export const createInterface = (options: Options | Input, output?: Output) => new Interface(options, output);

export const promises = {
  Interface: PromiseInterface,
  createInterface: (options: Options | Input, output?: Output) => new PromiseInterface(options, output),
  Readline: function Readline(): never { return unsupported("readline/promises.Readline"); },
};

/** Output is a log, where a cursor has no meaning. */
function ignoreCursor(...args: unknown[]): boolean {
  const done = args.at(-1);
  if (typeof done === "function") nextTick(done as (error: null) => void, null);
  return true;
}

export { ignoreCursor as clearLine, ignoreCursor as clearScreenDown, ignoreCursor as cursorTo, ignoreCursor as moveCursor };
export const emitKeypressEvents = () => unsupported("readline.emitKeypressEvents");
