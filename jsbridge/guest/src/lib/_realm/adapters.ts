// The built-in adapters as classes. The host does their work.
import { type AbortSignal, hostAsync, stringify } from "palisade:runtime";
import { ExtensionRegistry } from "./registry";
import { WorkflowError, type WorkflowErrorOptions } from "./workflow-error";

type Fields = Record<string, unknown>;

interface ServiceResponse {
  status: number;
  data: unknown;
}

type Outcome = ServiceResponse & { error?: WorkflowErrorOptions & { message: string } };

const call = Symbol("call");

class BuiltinAdapter {
  readonly #catalog: string;
  declare readonly id: string;
  declare protected readonly config: Fields;

  constructor(catalog: string, id: string, config: Fields) {
    this.#catalog = catalog;
    Object.assign(this, { id, config });
  }

  fetch(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse> {
    return this[call]("fetch", operation, params, config, signal);
  }

  create(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse> {
    return this[call]("create", operation, params, config, signal);
  }

  update(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse> {
    return this[call]("update", operation, params, config, signal);
  }

  protected async [call](method: string, operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse> {
    const request = stringify({ settings: this.config, operation: String(operation), params, config });
    let outcome: Outcome;
    try {
      outcome = await hostAsync<Outcome>(signal, "builtins.call", this.#catalog, method, request);
    } catch (thrown) {
      if (!signal?.aborted) throw thrown;
      throw new WorkflowError("Adapter request aborted", { code: "STEP_ABORTED", category: "ENGINE", agentAction: "report_to_user", retryable: false });
    }
    if (outcome.error) throw new WorkflowError(outcome.error.message, outcome.error);
    return outcome;
  }
}

export class GenericHttpAdapter extends BuiltinAdapter {
  constructor(id: string, config: Fields) { super("http", id, config); }
}

export class GitHubAdapter extends BuiltinAdapter {
  constructor(id: string, config: Fields = {}) { super("github", id, config); }
}

export class SlackAdapter extends BuiltinAdapter {
  constructor(id: string, config: Fields) { super("slack", id, config); }
}

export class FileSystemAdapter extends BuiltinAdapter {
  constructor(id: string) { super("filesystem", id, {}); }
}

export class MockAdapter extends BuiltinAdapter {
  constructor(id: string, responses: Record<string, ServiceResponse>) { super("mock", id, responses); }
}

class DeletingAdapter extends BuiltinAdapter {
  delete(operation: string, params?: Fields, config?: Fields, signal?: AbortSignal): Promise<ServiceResponse> {
    return this[call]("delete", operation, params, config, signal);
  }
}

export class AirtableAdapter extends DeletingAdapter {
  readonly defaultRetryAfterSeconds = 30;
  constructor(id: string, config: Fields) { super("airtable", id, config); }
}

export class NotionAdapter extends DeletingAdapter {
  readonly defaultRetryAfterSeconds = 30;
  constructor(id: string, config: Fields) { super("notion", id, config); }
}

export class GorgiasAdapter extends BuiltinAdapter {
  readonly defaultRetryAfterSeconds = 60;
  constructor(id: string, config: Fields) { super("gorgias", id, config); }
}

export class ParcelPanelAdapter extends BuiltinAdapter {
  readonly defaultRetryAfterSeconds = 60;
  constructor(id: string, config: Fields) { super("parcelpanel", id, config); }
}

export class ShopifyAdapter extends BuiltinAdapter {
  readonly defaultRetryAfterSeconds = 30;
  constructor(id: string, config: Fields) { super("shopify", id, config); }
}

export function createDefaultRegistry(): ExtensionRegistry {
  const registry = new ExtensionRegistry();
  registry.register("adapter", "filesystem", new FileSystemAdapter("filesystem"));
  return registry;
}
