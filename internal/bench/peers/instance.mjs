// Prints the mean milliseconds that a peer takes to start an isolated instance that holds an extension,
// call its handler and close it. Arguments: the peer's name, and the extension's file.
// All that can be is done once beforehand: compiling, snapshots, and warming V8's JIT.
import { readFileSync } from "node:fs";

const [name, file] = process.argv.slice(2);
const source = `${readFileSync(file, "utf8").replace("export default", "const extension =")}
globalThis.call = async (text) => JSON.stringify(await extension.handlers.work.execute(...JSON.parse(text)));`;
const input = JSON.stringify([{ params: {} }, { run_id: "fresh" }]);
const memoryLimit = 256 << 20;

async function quickjsWasi() {
  const { QuickJS } = await import("quickjs-wasi");
  const wasm = new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("quickjs-wasi/quickjs.wasm"))));
  const options = { wasm, memoryLimit, interruptHandler: () => false };
  using first = await QuickJS.create(options);
  first.evalCode(source).dispose();
  const snapshot = first.snapshot();
  return async () => {
    using vm = await QuickJS.restore(snapshot, options);
    const settled = vm.resolvePromise(vm.callFunction(vm.global.getProp("call"), vm.undefined, vm.newString(input)));
    vm.executePendingJobs();
    return (await settled).value.toString();
  };
}

// It has no snapshots. With ownMemory each instance is a wasm instance, as ours is; without, only a QuickJS runtime.
async function quickjsEmscripten(ownMemory) {
  const { newQuickJSWASMModule, newVariant, RELEASE_SYNC } = await import("quickjs-emscripten");
  const wasmModule = new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"))));
  const variant = newVariant(RELEASE_SYNC, { wasmModule });
  const shared = await newQuickJSWASMModule(variant);
  return async () => {
    using runtime = (ownMemory ? await newQuickJSWASMModule(variant) : shared).newRuntime();
    runtime.setMemoryLimit(memoryLimit);
    runtime.setInterruptHandler(() => false);
    using vm = runtime.newContext();
    using call = vm.unwrapResult(vm.evalCode(source));
    using text = vm.newString(input);
    using promise = vm.unwrapResult(vm.callFunction(call, vm.undefined, text));
    runtime.executePendingJobs();
    using result = vm.unwrapResult(vm.getPromiseState(promise));
    return vm.getString(result);
  };
}

async function isolatedVm(fromSnapshot) {
  const { Isolate } = (await import("isolated-vm")).default;
  const snapshot = fromSnapshot ? Isolate.createSnapshot([{ code: source }], `call(${JSON.stringify(input)})`) : undefined;
  const { cachedData } = new Isolate().compileScriptSync(source, { produceCachedData: true });
  return () => {
    const isolate = new Isolate({ memoryLimit: memoryLimit >> 20, snapshot });
    const context = isolate.createContextSync();
    if (!snapshot) isolate.compileScriptSync(source, { cachedData }).runSync(context);
    // A promise would come back through Node's event loop. The isolate runs its jobs before a call returns.
    context.evalClosureSync("call($0).then((text) => { globalThis.result = text; });", [input]);
    const result = context.global.getSync("result");
    isolate.dispose();
    return result;
  };
}

const once = await {
  "quickjs-wasi, snapshot": quickjsWasi,
  "quickjs-emscripten, own memory": () => quickjsEmscripten(true),
  "quickjs-emscripten, shared memory": () => quickjsEmscripten(false),
  "isolated-vm, snapshot": () => isolatedVm(true),
  "isolated-vm, cached code": () => isolatedVm(false),
}[name]();

async function meanOver(milliseconds) {
  const start = performance.now();
  let count = 0;
  for (; performance.now() - start < milliseconds; count++) {
    const result = await once();
    if (result !== '{"data":{"fee":2,"run_id":"fresh"}}') throw new Error(`${name} gave ${result}`);
  }
  return (performance.now() - start) / count;
}

await meanOver(700);
console.log(JSON.stringify({ data: { ms: await meanOver(300) } }));
process.exit();
