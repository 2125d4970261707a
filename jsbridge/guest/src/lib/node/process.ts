import { codedError, createRequire, defineHidden, forbidden, host, interceptUncaught, nextTick, unsupported } from "palisade:runtime";
import { invalidType, requireString } from "./_core/errors";
import { emitIfHeard, emitter } from "./_process/emitter";
import { env } from "./_process/env";
import { input, output } from "./_process/stdio";

const NODE_VERSION = "24.16.0";
const EXECUTABLE = "/usr/bin/node";

const elapsed = () => host<number>("clock.elapsed");

function hrtime([sinceSeconds, sinceNanos]: [number, number] = [0, 0]): [number, number] {
  const nanos = Math.round(elapsed() * 1e6) - sinceSeconds * 1e9 - sinceNanos;
  const seconds = Math.floor(nanos / 1e9);
  return [seconds, nanos - seconds * 1e9];
}
hrtime.bigint = () => BigInt(Math.round(elapsed() * 1e6));

function memoryUsage() {
  const used = host<number>("system.memoryUsed");
  return { rss: used, heapTotal: used, heapUsed: used, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => memoryUsage().rss;

interface WarningOptions { type?: string; code?: string; detail?: string }

function emitWarning(given: string | Error, type?: string | WarningOptions, code?: string): void {
  if (typeof given !== "string" && !(given instanceof Error)) throw invalidType("warning", "of type string or an instance of Error", given);
  const options = typeof type === "object" && type ? type : { type: typeof type === "string" ? type : "", code: typeof code === "string" ? code : "" };
  const warning: Error & WarningOptions = typeof given === "string"
    ? Object.assign(new Error(given), { name: options.type || "Warning" }, options.code && { code: options.code }, options.detail && { detail: options.detail })
    : given;
  if (warning.name === "DeprecationWarning" && "noDeprecation" in process && process.noDeprecation) return;
  nextTick(() => {
    host("log", `${warning.code ? `[${warning.code}] ` : ""}${warning.name}: ${warning.message}\n${warning.detail ? `${warning.detail}\n` : ""}`);
    emitIfHeard(process, "warning", warning);
  });
}

/** Fails the step even if the code catches the exception, since it meant to go no further. */
function exit(code?: number | string): never {
  const error = codedError(Error, "ERR_PROCESS_EXIT", `process.exit(${code ?? ""}) was called. Return or throw to end a step.`);
  nextTick(() => {
    interceptUncaught(() => false);
    throw error;
  });
  throw error;
}

function getBuiltinModule(id: string): unknown {
  return host<boolean>("system.isBuiltin", requireString(id, "id")) ? createRequire("/")(id) : undefined;
}

const process = emitter({
  title: "node",
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION, v8: "13.6.233.17", uv: "1.52.1", modules: "137" },
  release: { name: "node", lts: "Krypton" },
  features: { inspector: false, ipv6: true, tls: true, require_module: true, typescript: "transform" },
  config: { target_defaults: {}, variables: {} },
  allowedNodeEnvironmentFlags: new Set<string>(),
  platform: "linux",
  arch: "x64",
  pid: 1,
  ppid: 0,
  argv: [EXECUTABLE, "realm"],
  argv0: "node",
  execArgv: [] as string[],
  execPath: EXECUTABLE,
  exitCode: undefined as number | undefined,
  stdin: input(),
  stdout: output(1),
  stderr: output(2),
  env, nextTick, hrtime, memoryUsage, emitWarning, exit, getBuiltinModule,
  abort: () => exit(134),
  cwd: () => host<string>("system.cwd"),
  uptime: () => elapsed() / 1000,
  umask: (mask?: number) => (mask === undefined ? 0o022 : unsupported("process.umask(mask)")),
  getuid: () => 1000,
  geteuid: () => 1000,
  getgid: () => 1000,
  getegid: () => 1000,
  getgroups: () => [1000],
  debugPort: 9229,
  domain: null,
  finalization: undefined,
  moduleLoadList: [] as string[],
  report: undefined,
  sourceMapsEnabled: false,
  setSourceMapsEnabled() {},
  hasUncaughtExceptionCaptureCallback: () => false,
});

for (const name of ["kill", "dlopen", "execve", "setuid", "seteuid", "setgid", "setegid", "setgroups", "initgroups"]) {
  Object.assign(process, { [name]: () => forbidden(`process.${name}`) });
}
for (const name of [
  "availableMemory", "binding", "chdir", "constrainedMemory", "cpuUsage", "getActiveResourcesInfo", "loadEnvFile", "ref", "resourceUsage",
  "setUncaughtExceptionCaptureCallback", "threadCpuUsage", "unref", "openStdin", "reallyExit",
]) {
  Object.assign(process, { [name]: () => unsupported(`process.${name}`) });
}
defineHidden(process, Symbol.toStringTag, "process");

interceptUncaught((event, reason, promise) => {
  if (event === "unhandledRejection" && emitIfHeard(process, event, reason, promise)) return true;
  emitIfHeard(process, "uncaughtExceptionMonitor", reason, event);
  return emitIfHeard(process, "uncaughtException", reason, event);
});

export default process;
