// Reads one function's source per line, calls it, and prints its result and the milliseconds taken.
// With a QuickJS wasm as its argument it runs the function in that, and without one in Node itself.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

function inQuickJS(file) {
  const module = new WebAssembly.Module(readFileSync(file));
  const imports = {};
  // Pure computation needs nothing of the host, and 0 tells the engine to go on.
  for (const { module: from, name } of WebAssembly.Module.imports(module)) (imports[from] ??= {})[name] = () => 0;
  const engine = new WebAssembly.Instance(module, imports).exports;
  engine.init_memory?.(); // only the rewritten wasm starts blank
  engine._initialize();
  engine.qjs_init();
  const context = engine.qjs_get_context_ptr();
  const heap = () => Buffer.from(engine.memory.buffer);
  return (source) => {
    const text = Buffer.from(`${source}\0`);
    const at = engine.malloc(text.length);
    text.copy(heap(), at);
    const f = engine.JS_Eval(context, at, text.length - 1, at + text.length - 1, 0);
    return () => {
      const digits = engine.JS_ToCStringLen2(context, 0, engine.JS_Call(context, f, f, 0, 0), 0);
      return Number(heap().toString("utf8", digits, heap().indexOf(0, digits)));
    };
  };
}

const compile = process.argv[2] ? inQuickJS(process.argv[2]) : eval;
const functions = {};
for await (const source of createInterface(process.stdin)) {
  const f = (functions[source] ??= compile(`"use strict"; ${source}`));
  const start = performance.now();
  const result = f();
  console.log(result, performance.now() - start);
}
