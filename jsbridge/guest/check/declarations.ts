// Holds the declarations that 'realm workflow init' writes to the code behind them.
import type * as declared from "@sensigo/realm";
import type * as declaredAgent from "@sensigo/realm-cli/agent";
import type * as runtime from "palisade:runtime";
import type * as built from "../src/lib/realm";
import type * as builtAgent from "../src/lib/realm-cli/agent";

declare global {
  type AbortSignal = runtime.AbortSignal;
}

type Provides<Built extends Declared, Declared> = [Built, Declared];
type None<Names extends never> = Names;

export type Checks = [
  Provides<typeof built, typeof declared>,
  Provides<typeof builtAgent, typeof declaredAgent>,
  None<Exclude<keyof typeof built, keyof typeof declared>>,
  None<Exclude<keyof typeof builtAgent, keyof typeof declaredAgent>>,
];
