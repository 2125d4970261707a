// Prints, for each JSON file, the milliseconds that a peer takes to pass its value from the host to a handler, and
// the result back. Arguments: the peer's name, the extension's file, and the JSON files.
// One instance serves all calls, V8's JIT is warm, and the fastest call counts.
import { readFileSync } from "node:fs";

const [name, extensionFile, ...files] = process.argv.slice(2);
const source = `${readFileSync(extensionFile, "utf8").replace("export default", "const extension =")}
globalThis.withValue = (params) => extension.handlers.work.execute({ params });
globalThis.withText = (text) => JSON.stringify(withValue(JSON.parse(text)));`;
const memoryLimit = 256 << 20;

async function quickjsWasi(asText) {
  const { QuickJS } = await import("quickjs-wasi");
  const wasm = new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("quickjs-wasi/quickjs.wasm"))));
  const vm = await QuickJS.create({ wasm, memoryLimit, interruptHandler: () => false });
  vm.evalCode(source).dispose();
  const call = vm.global.getProp(asText ? "withText" : "withValue");
  return (value) => {
    using input = asText ? vm.newString(JSON.stringify(value)) : vm.hostToHandle(value);
    using result = vm.callFunction(call, vm.undefined, input);
    return asText ? JSON.parse(result.toString()) : vm.dump(result);
  };
}

async function quickjsEmscripten() {
  const { newQuickJSWASMModule, RELEASE_SYNC } = await import("quickjs-emscripten");
  const runtime = (await newQuickJSWASMModule(RELEASE_SYNC)).newRuntime();
  runtime.setMemoryLimit(memoryLimit);
  runtime.setInterruptHandler(() => false);
  const vm = runtime.newContext();
  const call = vm.unwrapResult(vm.evalCode(source));
  return (value) => {
    using input = vm.newString(JSON.stringify(value));
    using result = vm.unwrapResult(vm.callFunction(call, vm.undefined, input));
    return JSON.parse(vm.getString(result));
  };
}

const once = await {
  "quickjs-wasi, text": () => quickjsWasi(true),
  "quickjs-wasi, handles": () => quickjsWasi(false),
  "quickjs-emscripten, text": quickjsEmscripten,
}[name]();

(0, eval)(source);
const times = files.map((file) => {
  const text = readFileSync(file, "utf8");
  const value = JSON.parse(text);
  if (JSON.stringify(once(value)) !== globalThis.withText(text)) throw new Error(`${name} changed ${file}`);
  let best = Infinity;
  for (let count = 0, spent = 0; count < 2 || spent < 200; count++) {
    const start = performance.now();
    once(value);
    const took = performance.now() - start;
    [best, spent] = [Math.min(best, took), spent + took];
  }
  return best;
});
console.log(JSON.stringify(times));
