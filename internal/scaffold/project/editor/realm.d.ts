// The modules that the realm command builds in. There is nothing to install.

declare module "@sensigo/realm" {
  type Fields = Record<string, unknown>;

  export interface StepHandlerInputs {
    /** What the step's input_map built. */
    params: Fields;
  }

  export interface StepContext {
    run_id: string;
    run_params: Fields;
    /** The step's config block. */
    config: Fields;
    /** The output of each step so far, by name. */
    resources?: Fields;
  }

  export interface StepHandlerResult {
    /** The step's output. */
    data?: unknown;
    warn?: { message: string };
    /** Ends the run as aborted. */
    abort?: { message: string };
    /** Accepted and ignored. */
    state_update?: Fields;
  }

  export interface StepHandler {
    readonly id?: string;
    /** Steps that the workflow must have. */
    readonly uses_resources?: readonly string[];
    /** The signal fires at the attempt's time limit. */
    execute(inputs: StepHandlerInputs, context: StepContext, signal?: AbortSignal): StepHandlerResult | Promise<StepHandlerResult>;
  }

  export interface ServiceResponse {
    status: number;
    data: unknown;
  }

  /** An adapter reports a failure by throwing; the status is not read. */
  export interface ServiceAdapter {
    readonly id?: string;
    /** A JSON Schema for the config block of the steps that use it. */
    readonly config_schema?: Fields;
    fetch(operation: string, params: Fields, config: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
    create(operation: string, params: Fields, config: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
    update(operation: string, params: Fields, config: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
    delete?(operation: string, params: Fields, config: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
  }

  export interface ProcessorInput {
    text: string;
    metadata: Fields;
  }
  export type ProcessorOutput = ProcessorInput;

  export interface Processor {
    readonly id?: string;
    process(content: ProcessorInput, config: Fields): ProcessorOutput | Promise<ProcessorOutput>;
  }

  export interface ExtensionFactoryContext {
    id: string;
    config: Fields;
  }
  /** What 'use' in realm.yaml names. */
  export type ExtensionFactory<T = ServiceAdapter | StepHandler | Processor> = (context: ExtensionFactoryContext) => T;

  export type ErrorCode = string;
  export type ErrorCategory = "NETWORK" | "SERVICE" | "STATE" | "VALIDATION" | "ENGINE" | "RESOURCE";
  export type AgentAction = "report_to_user" | "provide_input" | "resolve_precondition" | "stop" | "wait_for_human" | "wait_and_proceed";

  export interface WorkflowErrorOptions {
    code: ErrorCode;
    category: ErrorCategory;
    agentAction: AgentAction;
    /** Whether a step with a retry block is tried again. */
    retryable: boolean;
    details?: Fields;
    /** Seconds to wait before the next attempt. */
    retry_after?: number;
    stepId?: string;
    attempt?: number;
  }

  /** An error that keeps its code and retry setting in the run. */
  export class WorkflowError extends Error {
    constructor(message: string, options: WorkflowErrorOptions);
    readonly code: string;
    readonly category: string;
    readonly agentAction: string;
    readonly retryable: boolean;
    readonly details?: Fields;
    readonly retry_after?: number;
    readonly stepId?: string;
    readonly attempt?: number;
    readonly timestamp: string;
  }

  export function resolveResource(resources: Fields | undefined, stepId: string, field: string): unknown;
  /** Every object, at any depth, that has the field. */
  export function walkField(data: unknown, field: string): Fields[];
  /** Accepts the items whose field is text that the source contains. */
  export function partitionBySubstring<T extends Fields>(items: T[], field: string, source: string): { accepted: T[]; rejected: T[] };
  export function countResults(accepted: unknown[], rejected: unknown[]): Record<string, number>;
  export function compareStrings(a: string, b: string, mode: "exact" | "prefix" | "regex"): boolean | undefined;

  class BuiltinAdapter implements ServiceAdapter {
    readonly id: string;
    fetch(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
    create(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
    update(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
  }
  export class GenericHttpAdapter extends BuiltinAdapter { constructor(id: string, config: Fields); }
  export class GitHubAdapter extends BuiltinAdapter { constructor(id: string, config?: Fields); }
  export class SlackAdapter extends BuiltinAdapter { constructor(id: string, config: Fields); }
  class DeletingAdapter extends BuiltinAdapter {
    delete(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse>;
  }
  export class AirtableAdapter extends DeletingAdapter { constructor(id: string, config: Fields); }
  export class NotionAdapter extends DeletingAdapter { constructor(id: string, config: Fields); }
  export class GorgiasAdapter extends BuiltinAdapter { constructor(id: string, config: Fields); }
  export class ParcelPanelAdapter extends BuiltinAdapter { constructor(id: string, config: Fields); }
  export class ShopifyAdapter extends BuiltinAdapter { constructor(id: string, config: Fields); }
  export class FileSystemAdapter extends BuiltinAdapter { constructor(id: string); }
  export class MockAdapter extends BuiltinAdapter { constructor(id: string, responses: Record<string, ServiceResponse>); }

  type Kind = "adapter" | "handler" | "processor";
  export class ExtensionRegistry {
    register(kind: Kind, name: string, extension: unknown): void;
    has(kind: Kind, name: string): boolean;
    names(kind: Kind): string[];
    getAdapter(name: string): unknown;
    getHandler(name: string): unknown;
    getProcessor(name: string): unknown;
  }
  export function createDefaultRegistry(): ExtensionRegistry;

  export const VERSION: string;
  export function declareReleaseLine<T>(store: T): T;

  export {};
}

declare module "@sensigo/realm-cli/agent" {
  type Fields = Record<string, unknown>;

  /** The default export of a --provider-module is an instance of a subclass. */
  export abstract class LlmProvider {
    abstract callStep(prompt: string, inputSchema?: Fields, agentProfileInstructions?: string, opts?: object): Promise<unknown>;
    callStepWithMeta(prompt: string, inputSchema?: Fields, agentProfileInstructions?: string, opts?: { structuredOutputStrict?: boolean }): Promise<{ output: unknown; meta?: unknown; usage?: unknown }>;
    capabilities(): { jsonMode: boolean; toolArgsStrict?: boolean };
    /** A sentence to print under a failure. */
    explainFailure?(error: unknown): unknown;
  }

  export interface ToolDefinition {
    /** server:tool, which is what the executor takes. */
    id: string;
    serverId: string;
    name: string;
    description: string;
    inputSchema: Fields;
  }
  export type ToolExecutor = (id: string, args: unknown) => Promise<unknown>;

  export interface ToolOptions {
    inputSchema?: Fields;
    maxToolCalls?: number;
    maxFanOut?: number;
    toolTimeoutMs?: number;
    agentProfileInstructions?: string;
  }

  export abstract class ToolCapableLlmProvider extends LlmProvider {
    abstract callStepWithTools(prompt: string, tools: ToolDefinition[], executor: ToolExecutor, options: ToolOptions): Promise<{ output: unknown; usage?: unknown }>;
  }

  export {};
}
