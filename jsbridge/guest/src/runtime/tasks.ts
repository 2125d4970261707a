// A task is one load or one attempt. The host runs one at a time.
import { type AbortSignal, abort, isWatched, newSignal } from "./abort";
import { resetContext } from "./context";
import { buildExtension, type Extension, extensions, importExports, loadExtensionFile, loadFactoryFile } from "./exports";
import { describeThrown } from "./failure";
import { host } from "./host";
import { library } from "./libraries";
import { lazyObject } from "./resources";
import { BadResult, type Encoded, encodeAdapterResult, encodeHandlerResult, toJSON, toOutput } from "./results";

const { apply } = Reflect;

let current: AbortSignal | undefined;

/** Calls `target[method](...args)`, and sends the host what comes of it. */
async function runTask(signal: AbortSignal, target: Extension, method: string, args: unknown[], encode: (result: unknown) => Encoded): Promise<void> {
  current = signal;
  resetContext();
  // A task that was given up can still be woken by a later one, and must not answer for it.
  try {
    const result: unknown = await apply(target[method] as Function, target, args);
    if (current !== signal) return;
    const { data, rest } = encode(result);
    host("task.return", data, rest);
  } catch (thrown) {
    const failure = describeThrown(thrown, thrown instanceof BadResult ? "badResult" : undefined);
    if (current === signal) host("task.fail", failure);
  }
}

const find = (kind: string, name: string) => extensions.get(kind)!.get(name)!;
const encodeWhole = (result: unknown): Encoded => ({ data: toJSON(result, "the result") });

export function loadFile(path: string): void {
  void runTask(newSignal(), { loadExtensionFile }, "loadExtensionFile", [path], encodeWhole);
}

export function loadFactories(path: string): void {
  void runTask(newSignal(), { loadFactoryFile }, "loadFactoryFile", [path], encodeWhole);
}

export function loadProvider(path: string): void {
  void runTask(newSignal(), library("palisade:provider"), "adopt", [importExports(path)], encodeWhole);
}

export function build(...args: Parameters<typeof buildExtension>): void {
  void runTask(newSignal(), { buildExtension }, "buildExtension", args, encodeWhole);
}

// Each takes one list: the thing's name, then the arguments. Destructuring a list is slow, and these run for every step.

export function callHandler(call: [name: string, params: unknown, runId: string, runParams: unknown, config: unknown]): void {
  const signal = newSignal();
  const context = { run_id: call[2], run_params: call[3] ?? lazyObject("params"), config: call[4], resources: lazyObject("resources") };
  void runTask(signal, find("handlers", call[0]), "execute", [{ params: call[1] }, context, signal], encodeHandlerResult);
}

export function callAdapter(call: [name: string, method: string, operation: string, params: unknown, config: unknown]): void {
  const signal = newSignal();
  void runTask(signal, find("adapters", call[0]), call[1], [call[2], call[3], call[4], signal], encodeAdapterResult);
}

export function callProcessor(call: [name: string, input: unknown, config: unknown]): void {
  void runTask(newSignal(), find("processors", call[0]), "process", [call[1], call[2]], (result) => ({ data: toOutput(result, "the result") }));
}

export function callProvider(call: [name: string, question: unknown]): void {
  void runTask(newSignal(), library("palisade:provider"), "ask", [call[1]], encodeWhole);
}

export function abortTask(): void {
  if (current) abort(current);
}

export function taskWatchesSignal(): boolean {
  return current !== undefined && isWatched(current);
}
