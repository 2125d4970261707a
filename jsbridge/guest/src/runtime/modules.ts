// CommonJS, and the bridge between it and the ES modules that the engine links.
// The host finds and reads every file.
import { codedError, host, parse } from "./host";
import { library } from "./libraries";
import { takeRejection } from "./uncaught";

type Format = "esm" | "commonjs" | "json" | "builtin";

interface Resolved {
  path: string;
  format: Format;
  folder: string;
  url: string;
}

interface Module {
  id: string;
  filename: string;
  path: string;
  exports: unknown;
  loaded: boolean;
  children: Module[];
  paths: string[];
  parent: Module | undefined;
  require: Require;
}

export interface Require {
  (specifier: string): unknown;
  resolve(specifier: string): string;
  cache: Record<string, Module | undefined>;
  main: undefined;
  extensions: object;
}

type Wrapper = (this: unknown, exports: unknown, require: Require, module: Module, filename: string, dirname: string) => void;

const cache: Require["cache"] = Object.create(null);

type Importer = (path: string) => Promise<Record<string, unknown>>;
let importer: Importer | undefined;

/** Imports a file of the graph by its path. */
export const importFile: Importer = (path) => (importer ??= host<Importer>("module.importer"))(path);

export function createRequire(filename: string): Require {
  const resolve = (specifier: string) => {
    if (typeof specifier !== "string") {
      throw codedError(TypeError, "ERR_INVALID_ARG_TYPE", `The "id" argument must be of type string. Received ${typeof specifier}`);
    }
    return host<Resolved>("module.resolve", specifier, filename, "require");
  };
  const require = (specifier: string) => load(resolve(specifier), cache[filename]);
  require.resolve = (specifier: string) => {
    const { path, format } = resolve(specifier);
    return format === "builtin" ? specifier : path;
  };
  return Object.assign(require, { cache, main: undefined, extensions: Object.create(null) as object });
}

function load({ path, format, folder }: Resolved, parent?: Module): unknown {
  if (format === "builtin") return library(path);
  const known = cache[path];
  if (known) return known.exports;

  const require = createRequire(path);
  const module: Module = { id: path, filename: path, path: folder, exports: {}, loaded: false, children: [], paths: [], parent, require };
  cache[path] = module;
  try {
    if (format === "commonjs") host<Wrapper>("module.compile", path).call(module.exports, module.exports, require, module, path, folder);
    else module.exports = format === "json" ? parseJSONFile(path) : requireESM(path);
    module.loaded = true;
  } finally {
    if (!module.loaded) delete cache[path];
  }
  return module.exports;
}

function parseJSONFile(path: string): unknown {
  const text = host<string>("module.source", path);
  try {
    return parse(text);
  } catch (error) {
    throw new SyntaxError(`${path}: ${(error as Error).message}`);
  }
}

let requiredNamespace: Record<string, unknown> | undefined;

function requireESM(path: string): unknown {
  let evaluation: Promise<void>;
  try {
    evaluation = host("module.evaluate", path);
  } finally {
    host("module.evaluated");
  }
  const namespace = requiredNamespace;
  requiredNamespace = undefined;
  if (!namespace) {
    const rejection = takeRejection(evaluation);
    throw rejection
      ? rejection.reason
      : codedError(Error, "ERR_REQUIRE_ASYNC_MODULE", `require() cannot be used on an ESM graph with top-level await. Use import() instead. Requiring ${path}`);
  }
  if ("module.exports" in namespace) return namespace["module.exports"];
  if (!("default" in namespace) || "__esModule" in namespace) return namespace;
  // Code compiled from ES modules looks for this mark before it uses `default`.
  const marked = Object.create(null, { __esModule: { value: true, enumerable: true } }) as object;
  for (const key of Object.keys(namespace)) Object.defineProperty(marked, key, { get: () => namespace[key], enumerable: true });
  return marked;
}

/** Fills in import.meta, of a project's module or of one that the host wrote. */
export function initImportMeta(meta: object, name: string): void {
  const file = host<Resolved | undefined>("module.describe", name);
  if (file?.format !== "esm") {
    Object.assign(meta, {
      load: () => load(file!),
      deliver: (namespace: Record<string, unknown>) => (requiredNamespace = namespace),
    });
    return;
  }
  const resolve = (specifier: string) => host<Resolved>("module.resolve", String(specifier), name, "import").url;
  Object.assign(meta, { dirname: file.folder, filename: name, main: false, resolve, url: file.url });
  // TypeScript's `require` is compiled to this.
  Object.defineProperty(meta, "require", { value: createRequire(name) });
}
